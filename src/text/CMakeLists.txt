target_sources(kgprobe PRIVATE
  added_tokens.cc
  bpe.cc
  bpe_tokenizer.cc
  chat_format.cc
  jinja/builtins.cc
  jinja/expression.cc
  jinja/lexer.cc
  jinja/template.cc
  jinja/values.cc
  prompt_template.cc
  regex.cc
  stemmer.cc
  t5_tokenizer.cc
  text_steps.cc
  unigram.cc
  unigram_proto.cc
  word_piece.cc)
