target_sources(kgprobe PRIVATE
  cloze.cc
  conceptnet.cc
  edge_reader.cc
  graph.cc
  grounder.cc
  import.cc
  index_writer.cc
  lexicon.cc
  name_ids.cc
  paths.cc
  style.cc)
