target_sources(kgprobe PRIVATE
  bindings.cc
  config.cc
  doctor.cc
  inputs.cc
  manifest.cc
  model_binding.cc
  preview_commands.cc
  run.cc
  scoring_job.cc
  setting_table.cc
  settings.cc
  stage_commands.cc
  versions.cc)
