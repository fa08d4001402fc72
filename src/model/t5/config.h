#pragma once

#include <cstdint>

#include "kgprobe/text/tokenizer.h"
#include "model/config_reader.h"

namespace kgprobe {

struct T5Config {
  std::int64_t vocab_size = 0;
  std::int64_t d_model = 0;
  std::int64_t d_kv = 0;  ///< Of one head. All heads together need not be as wide as d_model.
  std::int64_t d_ff = 0;
  std::int64_t heads = 0;
  std::int64_t encoder_layers = 0;
  std::int64_t decoder_layers = 0;
  std::int64_t position_buckets = 0;
  std::int64_t max_distance = 0;
  std::size_t trained_length = 0;
  float norm_epsilon = 0;
  Activation activation = Activation::kRelu;
  bool is_gated = false;
  bool may_tie_head = true;   ///< Whether the embedding stands in for a missing lm_head.
  bool scales_output = true;  ///< Whether the head's input is scaled by d_model^-1/2, as in T5 1.0.
  TokenId start_id = 0;
  TokenId eos_id = 0;

  double parameter_count() const;  ///< Not an integer, which a damaged config would overflow.
};

/// Takes transformers' defaults for absent keys.
T5Config parse_t5_config(const ConfigReader& reader);

}  // namespace kgprobe
