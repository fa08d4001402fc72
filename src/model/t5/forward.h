#pragma once

#include <memory>

#include "kgprobe/model/scorer.h"
#include "model/t5/weights.h"

namespace kgprobe {

/// T5's forward pass on any device. It holds the buffers of one thread and reuses them.
///
/// A prompt is encoded once for all its targets, and those form a trie in the decoder, so that
/// their start token and common prefixes are computed once too.
class T5Forward {
 public:
  /// The weights must outlive this object, and have been packed by kernels of the same kind.
  T5Forward(const T5Weights& weights, std::unique_ptr<Kernels> kernels);

  std::vector<Logprobs> score(std::span<const ScoreRequest> requests);

 private:
  struct Batch;

  Batch arrange(std::span<const ScoreRequest> requests) const;
  at::Tensor run_stack(const T5Weights::Stack& stack, const TokenIds& ids,
                       const AttentionPattern& pattern, const AttentionPattern* cross_pattern);
  void add_self_attention(const T5Weights::SelfAttention& weights, const AttentionPattern& pattern,
                          const at::Tensor& x);
  void add_cross_attention(const T5Weights::CrossAttention& weights,
                           const AttentionPattern& pattern, const at::Tensor& x);
  at::Tensor normalised(const at::Tensor& x, const at::Tensor& gain);
  at::Tensor block_of(at::Tensor& buffer, std::int64_t rows, std::int64_t width) const;

  const T5Weights* weights_;
  std::unique_ptr<Kernels> kernels_;
  at::Tensor encoded_;  ///< The encoder's output for this batch, in `encoded_buffer_`.

  at::Tensor encoded_buffer_;
  at::Tensor residual_buffer_;
  at::Tensor norm_buffer_;
  at::Tensor projection_buffer_;
  at::Tensor mixed_buffer_;
  at::Tensor heads_buffer_;
};

}  // namespace kgprobe
