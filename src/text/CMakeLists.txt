target_sources(kgprobe PRIVATE
  prompt_template.cc
  t5_tokenizer.cc
  unigram_proto.cc)
