target_sources(kgprobe PRIVATE
  context_layouts.cc
  delimited.cc
  json_rows.cc
  layouts.cc
  named_data.cc
  parquet_rows.cc
  read_ahead.cc
  reader.cc
  record.cc
  record_stream.cc
  rows.cc
  shards.cc
  spool.cc
  table_cells.cc
  table_header.cc
  table_rows.cc)
