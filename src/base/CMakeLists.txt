target_sources(kgprobe PRIVATE
  download.cc
  escape.cc
  files.cc
  hash.cc
  held_warnings.cc
  http.cc
  input_pipe.cc
  json.cc
  json_line.cc
  line_reader.cc
  log.cc
  output_file.cc
  progress.cc
  quoted_cell.cc
  strings.cc
  thread_pool.cc
  yaml.cc)
