#pragma once

#include <memory>

#include "kgprobe/model/scorer.h"
#include "model/kernels/kernels.h"

namespace kgprobe {

/// A model's forward pass on any device. It holds the buffers of one thread and reuses them.
class Forward {
 public:
  virtual ~Forward() = default;
  /// The batch is not empty.
  virtual std::vector<Logprobs> score(std::span<const ScoreRequest> requests) = 0;
};

/// Float32 memory that grows to the largest block asked of it, and is then used again.
class Buffer {
 public:
  /// Overwrites the block handed out before.
  at::Tensor block(std::int64_t rows, std::int64_t width, at::Device device);

 private:
  at::Tensor memory_;
};

/// The RMS norm of x, in `buffer`.
at::Tensor rms_norm(Kernels& kernels, const at::Tensor& x, const at::Tensor& gain, float epsilon,
                    Buffer& buffer);
/// Some rows of an embedding or of activations, in `buffer`.
at::Tensor gather(Kernels& kernels, const at::Tensor& table, std::span<const std::int32_t> rows,
                  Buffer& buffer);

/// Throws unless each prompt and target has tokens, all of them in the vocabulary.
void check_requests(std::span<const ScoreRequest> requests, std::int64_t vocab_size);

/// `picked` holds every token of every target, in the requests' order.
std::vector<Logprobs> sum_by_target(std::span<const ScoreRequest> requests,
                                    const std::vector<float>& picked);

}  // namespace kgprobe
