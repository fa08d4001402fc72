#pragma once

#include "kgprobe/model/checkpoint.h"

namespace kgprobe {

/// A BERT encoder, and how sentence-transformers makes one vector of its output.
struct BertConfig {
  std::int64_t vocab_size = 0;
  std::int64_t width = 0;
  std::int64_t feed_forward_width = 0;
  std::int64_t heads = 0;
  std::int64_t layers = 0;
  std::int64_t positions = 0;
  std::int64_t token_types = 0;
  std::int64_t chunk_tokens = 0;  ///< With the two control tokens.
  double norm_epsilon = 0;
  bool pools_first_token = false;  ///< Rather than the mean of all.
  std::vector<Path> files{};       ///< All that this was read from.
};

/// Throws InputError for another architecture or pooling.
BertConfig read_bert_config(const Checkpoint& checkpoint);

}  // namespace kgprobe
