#pragma once

#include <vector>

#include "model/decoder/config.h"
#include "model/forward.h"
#include "model/weight_loader.h"

namespace kgprobe {

struct DecoderWeights {
  /// A norm that the family lacks is undefined.
  struct Layer {
    at::Tensor attention_norm;
    Matrix queries_keys_values;
    at::Tensor query_norm{};
    at::Tensor key_norm{};
    Matrix output;
    at::Tensor after_attention_norm{};
    at::Tensor feed_forward_norm;
    FeedForwardWeights feed_forward;
    at::Tensor after_feed_forward_norm{};
  };

  DecoderConfig config;
  at::Tensor embedding{};
  std::vector<Layer> layers{};
  at::Tensor final_norm;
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
