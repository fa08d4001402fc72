target_sources(kgprobe PRIVATE
  canvas.cc
  colours.cc
  figure.cc
  panel.cc)
