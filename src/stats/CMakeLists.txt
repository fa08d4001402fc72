target_sources(kgprobe PRIVATE
  bootstrap.cc
  correlation.cc
  distribution.cc
  estimate.cc
  exact_tests.cc
  intervals.cc
  logistic.cc
  stratified.cc
  summary.cc)
