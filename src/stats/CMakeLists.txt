target_sources(kgprobe PRIVATE
  bootstrap.cc
  distribution.cc
  stratified.cc
  summary.cc)
