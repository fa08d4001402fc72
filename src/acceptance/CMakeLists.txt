target_sources(kgprobe PRIVATE
  condition.cc
  evidence.cc
  extract_paths.cc
  ground.cc
  intervene.cc
  intervention_task.cc
  planner.cc
  preview.cc
  prompter.cc
  score.cc
  scored_stream.cc
  statement_sampler.cc
  stratify.cc)
