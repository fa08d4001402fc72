target_sources(kgprobe PRIVATE
  layouts.cc
  named_data.cc
  reader.cc
  record.cc
  record_stream.cc)
