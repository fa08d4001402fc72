target_sources(kgprobe PRIVATE
  bootstrap.cc
  correlation.cc
  distribution.cc
  exact_tests.cc
  logistic.cc
  stratified.cc
  summary.cc)
