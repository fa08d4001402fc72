#pragma once

#include <vector>

#include "model/forward.h"
#include "model/t5/config.h"
#include "model/weight_loader.h"

namespace kgprobe {

struct T5Weights {
  struct SelfAttention {
    at::Tensor norm;
    Matrix queries_keys_values;
    Matrix output;
  };

  /// A prompt has about a hundred encoder rows and a dozen decoder rows, so it is less arithmetic
  /// to fold both projections into the decoder's side: q (K e) = (K' q) e, and sum(p V e) = V sum(p
  /// e). That takes two small products for each head, so a GPU computes the keys and values
  /// instead.
  struct CrossAttention {
    at::Tensor norm;
    Matrix queries;
    std::vector<Matrix> transposed_keys;  ///< If folded: for each head, d_kv to d_model.
    std::vector<Matrix> values;           ///< If folded: for each head, d_model to d_kv.
    Matrix keys_values;                   ///< Otherwise.
    Matrix output;
  };

  struct Layer {
    SelfAttention self_attention;
    CrossAttention cross_attention{};  ///< In the decoder only.
    at::Tensor feed_forward_norm;
    FeedForwardWeights feed_forward;
  };

  struct Stack {
    at::Tensor embedding;
    at::Tensor position_bias;  ///< As AttentionPattern takes it.
    std::vector<Layer> layers;
    at::Tensor final_norm;
  };

  T5Config config;
  Stack encoder;
  Stack decoder;  ///< Its final norm includes T5 1.0's scaling.
  Matrix head;
  bool is_folded = false;
};

T5Weights load_weights(const T5Config& config, const WeightLoader& loader);

/// A prompt is encoded once for all its targets, and those form a trie in the decoder, so that
/// their start token and common prefixes are computed once too.
///
/// The weights must outlive the result, and have been packed by kernels of the same kind.
std::unique_ptr<Forward> make_forward(const T5Weights& weights, std::unique_ptr<Kernels> kernels);

}  // namespace kgprobe
