target_sources(kgprobe PRIVATE
  bindings.cc
  config.cc
  doctor.cc
  dry_run.cc
  inputs.cc
  manifest.cc
  model_binding.cc
  prompt_survey.cc
  prompts_command.cc
  run.cc
  scoring_job.cc
  setting_table.cc
  settings.cc
  stage_commands.cc
  versions.cc)
