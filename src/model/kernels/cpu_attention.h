#pragma once

#include "model/kernels/arithmetic.h"
#include "model/kernels/attention.h"
#include "model/kernels/row_ops.h"
#include "model/kernels/rows.h"

namespace kgprobe {

/// A float32 matrix on the CPU.
inline Rows rows_of(const at::Tensor& tensor) {
  return {.data = tensor.data_ptr<float>(),
          .count = static_cast<std::size_t>(tensor.size(0)),
          .width = static_cast<std::size_t>(tensor.size(1)),
          .stride = static_cast<std::size_t>(tensor.stride(0))};
}

struct AttentionScratch {
  Scratch packed;
  Scratch fixed;  ///< For one pattern with fixed keys at a time.
  Scratch scores;
  Scratch words;
  std::vector<SoftmaxRow> seen;
};

/// For a pattern without a trie. The products take float32 or bfloat16.
std::unique_ptr<Attention> make_cpu_attention(const AttentionPattern& pattern,
                                              Arithmetic arithmetic, AttentionScratch& scratch);
/// For `rounds_scores`, see EntryLayout.
std::unique_ptr<Attention> make_cpu_trie_attention(const AttentionPattern& pattern,
                                                   bool rounds_scores, Scratch& memory);

}  // namespace kgprobe
