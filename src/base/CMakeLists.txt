target_sources(kgprobe PRIVATE
  download.cc
  escape.cc
  files.cc
  hash.cc
  http.cc
  json.cc
  json_line.cc
  line_reader.cc
  log.cc
  output_file.cc
  progress.cc
  quoted_cell.cc
  strings.cc
  yaml.cc)
