target_sources(kgprobe PRIVATE
  acceptance_tables.cc
  error_table.cc
  question_result.cc
  report.cc
  results.cc
  table.cc)
