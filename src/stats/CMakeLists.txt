target_sources(kgprobe PRIVATE
  distribution.cc
  stratified.cc
  summary.cc)
