target_sources(kgprobe PRIVATE
  layouts.cc
  named_data.cc
  read_ahead.cc
  reader.cc
  record.cc
  record_stream.cc)
