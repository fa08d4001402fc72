#pragma once

#include <variant>
#include <vector>

#include "model/decoder/config.h"
#include "model/decoder/experts.h"
#include "model/forward.h"
#include "model/weight_loader.h"

namespace kgprobe {

struct DecoderWeights {
  /// Undefined if the family lacks it. Only a layer norm has a bias.
  struct Norm {
    at::Tensor gain{};
    at::Tensor bias{};
  };

  struct Layer {
    Norm attention_norm;
    Matrix queries_keys_values;
    at::Tensor query_norm;
    at::Tensor key_norm;
    Matrix output;
    Norm after_attention_norm;
    Norm feed_forward_norm;
    std::variant<FeedForwardWeights, ExpertsWeights> feed_forward;
    Norm after_feed_forward_norm;
  };

  DecoderConfig config;
  at::Tensor embedding{};
  at::Tensor positions{};  ///< Undefined with RoPE.
  std::vector<Layer> layers{};
  Norm final_norm;
  Matrix head;
};

DecoderWeights load_weights(const DecoderConfig& config, const WeightLoader& loader);

/// The whole batch is one trie, so whatever its prompts and targets share at their start is
/// computed once. The head, and most of the last layer, run only on rows that predict a target.
///
/// The weights must outlive the result, and have been packed by kernels of the same kind.
std::unique_ptr<Forward> make_forward(const DecoderWeights& weights,
                                      std::unique_ptr<Kernels> kernels);

}  // namespace kgprobe
