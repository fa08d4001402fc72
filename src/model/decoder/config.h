#pragma once

#include <vector>

#include "model/config_reader.h"

namespace kgprobe {

/// Rotary position embedding, with the config's scaling applied.
struct Rope {
  std::vector<float> frequencies;  ///< One for each pair of a head's columns.
  float gain = 1;                  ///< YaRN's, on both queries and keys.
  /// Dynamic scaling changes every angle with the length of the text, beyond the trained length.
  bool depends_on_length = false;

  /// Writes the cosines of a position's angles, and then their sines.
  void write_row(std::int64_t position, float* row) const;
};

/// Takes the settings from wherever a version of transformers has put them.
Rope read_rope(const ConfigReader& config, std::int64_t head_width, std::size_t trained_length);

/// Llama's architecture, and each way in which the other families depart from it.
struct DecoderConfig {
  std::int64_t vocab_size = 0;
  std::int64_t width = 0;
  std::int64_t feed_forward_width = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_width = 0;
  std::vector<std::int64_t> windows;  ///< For each layer, how many keys a query sees; 0 for all.
  std::size_t trained_length = 0;
  float norm_epsilon = 0;
  float score_scale = 0;
  float score_cap = 0;  ///< Soft caps; 0 for none.
  float logit_cap = 0;
  Activation activation = Activation::kSilu;
  Rope rope;
  bool may_tie_head = false;  ///< Whether the embedding stands in for a missing lm_head.
  bool has_projection_bias = false;
  bool has_output_bias = false;
  bool has_feed_forward_bias = false;
  bool has_head_norms = false;
  /// A scaled embedding, gains stored less one, and a norm after each block as well as before it.
  bool is_gemma = false;

  double parameter_count() const;  ///< Not an integer, which a damaged config would overflow.
};

bool is_decoder_type(const Json& model_type);
/// Takes transformers' defaults for absent keys, other than the main sizes.
DecoderConfig parse_decoder_config(const ConfigReader& reader);

}  // namespace kgprobe
