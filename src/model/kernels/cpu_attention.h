#pragma once

#include "model/kernels/attention.h"
#include "model/kernels/rows.h"

namespace kgprobe {

/// A float32 matrix on the CPU.
inline Rows rows_of(const at::Tensor& tensor) {
  return {.data = tensor.data_ptr<float>(),
          .count = static_cast<std::size_t>(tensor.size(0)),
          .width = static_cast<std::size_t>(tensor.size(1)),
          .stride = static_cast<std::size_t>(tensor.stride(0))};
}

/// One head's position bias for a query and each of the first `keys`, perhaps in `scratch`.
const float* bias_by_position(std::span<const float> bias, std::int64_t query, std::int64_t keys,
                              Scratch& scratch);

struct AttentionScratch {
  Scratch gathered;
  Scratch packed;
  Scratch fixed;  ///< For one pattern with fixed keys at a time.
  Scratch scores;
  Scratch bias;
};

std::unique_ptr<Attention> make_cpu_attention(const AttentionPattern& pattern,
                                              AttentionScratch& scratch);

}  // namespace kgprobe
