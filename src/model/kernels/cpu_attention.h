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

/// A pattern's position bias, in which that of any query's keys lies side by side.
class PositionBias {
 public:
  explicit PositionBias(at::Tensor table) : table_(std::move(table)) {}

  /// Repeats the table's ends, as far as a sequence of that length needs.
  void cover(std::size_t length);

  /// For the keys from that position on. Null if there is no bias.
  const float* from(std::size_t head, std::size_t query, std::size_t key) const {
    return rows_.count == 0 ? nullptr : &rows_[head][(rows_.width / 2) + key - query];
  }

 private:
  at::Tensor table_;
  Rows rows_;
  Scratch memory_;
};

struct AttentionScratch {
  Scratch gathered;
  Scratch packed;
  Scratch fixed;  ///< For one pattern with fixed keys at a time.
  Scratch scores;
  Scratch words;
  std::vector<SoftmaxRow> seen;
};

/// The products take float32 or bfloat16. A trie needs float32: which keys share a word, and so
/// how their sum rounds, would depend on the batch.
std::unique_ptr<Attention> make_cpu_attention(const AttentionPattern& pattern,
                                              Arithmetic arithmetic, AttentionScratch& scratch);

}  // namespace kgprobe
