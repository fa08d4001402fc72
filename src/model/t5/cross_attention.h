#pragma once

#include "model/forward.h"
#include "model/t5/weights.h"

namespace kgprobe {

/// The decoder's attention to the encoder's output, in whichever form the weights were loaded.
class T5CrossAttention {
 public:
  /// Both must outlive this object.
  T5CrossAttention(const T5Weights& weights, Kernels& kernels)
      : weights_(&weights), kernels_(&kernels) {}

  /// [rows, d_model]. With `is_reused`, keys and values are kept from one pass to the next.
  void set_encoded(at::Tensor encoded, bool is_reused);
  /// Says which of those rows each row of the next pass sees.
  void prepare(std::vector<AttentionPattern::Segment> segments);
  /// Returns [rows, heads * d_kv]. The queries and both buffers are overwritten.
  at::Tensor attend(std::size_t layer, const at::Tensor& queries, Buffer& first, Buffer& second);

 private:
  at::Tensor keys_and_values(std::size_t layer, Buffer& buffer);
  void attend_folded(const T5Weights::CrossAttention& weights, const at::Tensor& heads,
                     Buffer& first, Buffer& second);

  const T5Weights* weights_;
  Kernels* kernels_;
  at::Tensor encoded_;
  std::vector<at::Tensor> kept_;  // By layer; empty unless they are reused.
  std::unique_ptr<Attention> attention_;
};

}  // namespace kgprobe
