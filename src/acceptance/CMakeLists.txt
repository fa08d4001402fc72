target_sources(kgprobe PRIVATE
  condition.cc
  evidence.cc
  extract_paths.cc
  ground.cc
  intervene.cc
  planner.cc
  preview.cc
  prompter.cc
  score.cc
  scored_stream.cc
  stratify.cc)
