target_sources(kgprobe PRIVATE
  distribution.cc
  summary.cc)
