target_sources(kgprobe PRIVATE
  answer_keys.cc
  cell_lists.cc
  choices.cc
  columns.cc
  context_layouts.cc
  contexts.cc
  formats/json_rows.cc
  formats/rows.cc
  formats/table_rows.cc
  formats/workbook.cc
  held_records.cc
  known_layouts.cc
  named_data.cc
  nested_rows.cc
  open_answers.cc
  own_records.cc
  question_file.cc
  question_row.cc
  read_ahead.cc
  reader.cc
  record.cc
  record_stream.cc
  row_answers.cc
  shards.cc
  spool.cc)

if(KGPROBE_ARROW)
  target_sources(kgprobe PRIVATE formats/arrow_rows.cc)
  # Never built here; the target tells clang-tidy its flags.
  add_library(kgprobe_without_arrow OBJECT EXCLUDE_FROM_ALL formats/without_arrow.cc)
  target_include_directories(kgprobe_without_arrow PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(kgprobe_without_arrow PRIVATE kgprobe)
else()
  target_sources(kgprobe PRIVATE formats/without_arrow.cc)
endif()
