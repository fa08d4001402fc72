target_sources(kgprobe PRIVATE
  bootstrap.cc
  distribution.cc
  exact_tests.cc
  stratified.cc
  summary.cc)
