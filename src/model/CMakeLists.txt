target_sources(kgprobe PRIVATE
  checkpoint.cc
  hub.cc
  kernels/aten_kernels.cc
  kernels/cpu_kernels.cc
  kernels/matmul.cc
  kernels/row_ops.cc
  local_scorer.cc
  model.cc
  request_encoder.cc
  safetensors.cc
  score_cache.cc
  score_queue.cc
  t5/config.cc
  t5/forward.cc
  t5/weights.cc
  token_trie.cc)
