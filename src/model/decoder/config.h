#pragma once

#include <optional>
#include <vector>

#include "model/decoder/family.h"
#include "model/decoder/rope.h"

namespace kgprobe {

struct ExpertsConfig {
  std::int64_t count = 0;
  std::int64_t per_token = 0;
  std::int64_t width = 0;
  bool normalises_shares = false;  ///< Whether those of a token's experts are made to sum to 1.
};

/// Llama's architecture, and each way in which the other families depart from it.
struct DecoderConfig {
  struct Layer {
    std::int64_t window = 0;  ///< How many keys a query sees; 0 for all.
    std::size_t rope = 0;     ///< Its place in `ropes`.
    float score_scale = 0;
    bool has_experts = false;
  };

  /// How the checkpoint's tensors differ from the weights that the forward pass takes.
  struct Storage {
    bool is_transposed = false;
    bool has_gains_less_one = false;
    bool is_fused_by_head = false;  ///< A head's query, key and value lie together.
  };

  Family family;
  std::int64_t vocab_size = 0;
  std::int64_t width = 0;
  std::int64_t feed_forward_width = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_width = 0;
  std::vector<Layer> layers{};
  std::vector<Rope> ropes{};
  ExpertsConfig experts{};
  Storage storage{};
  std::size_t trained_length = 0;
  std::optional<std::size_t> longest{};  ///< A length that its positions cannot pass.
  float norm_epsilon = 0;
  float score_cap = 0;  ///< Soft caps; 0 for none.
  float logit_cap = 0;
  Activation activation = Activation::kSilu;
  bool may_tie_head = false;  ///< Whether the embedding stands in for a missing head.
  bool has_projection_bias = false;
  bool has_output_bias = false;
  bool has_feed_forward_bias = false;
  bool has_layer_norms = false;  ///< In place of RMS norms.
  bool normalises_heads_together = false;
  bool has_parallel_residual = false;  ///< The feed-forward block does not see attention's output.
  bool scales_embedding = false;

  bool is_gated() const { return family.has("gate") || family.has("gate_up"); }
  double parameter_count() const;  ///< Not an integer, which a damaged config would overflow.
};

/// Its `model_type` must be a family's.
DecoderConfig parse_decoder_config(const ConfigReader& reader);

}  // namespace kgprobe
