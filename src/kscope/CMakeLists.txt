target_sources(kgprobe PRIVATE
  answer_reading.cc
  asking.cc
  augment.cc
  clustering.cc
  distract.cc
  drawing.cc
  early_stop.cc
  features.cc
  paraphrase.cc
  question.cc
  sample.cc
  stage_stream.cc
  status.cc
  status_test.cc
  text_statistics.cc
  writer.cc)
