#pragma once

#include <optional>
#include <string>

#include "model/cuda/program.h"
#include "model/kernels/kernels.h"

namespace kgprobe::cuda {

/// The most that one product's logits take. More rows are done in turns.
constexpr std::size_t kLogitBytes = std::size_t{1} << 28U;

// For both, the program must outlive the result.
std::unique_ptr<Attention> make_attention(const Program& program, const AttentionPattern& pattern);
/// Each block is an allocation of its own, which attention reads in place.
std::unique_ptr<KvCache> make_kv_cache(const Program& program, const CacheShape& shape);

/// cuBLAS's products, through ATen, and the program's kernels for all between them. Activations
/// have the program's type. Weights are packed as ATen's kernels pack them, so either can use the
/// other's.
std::unique_ptr<Kernels> make_tuned_kernels(std::shared_ptr<const Program> program,
                                            at::ScalarType weight_type);

/// The sizes of a check. The defaults are odd, and cross the edges of tiles.
struct CheckShape {
  std::int64_t head_width = 0;
  std::int64_t heads_per_key = 1;
  std::int64_t width = 0;
  Activation activation = Activation::kRelu;
  std::int64_t rows = 75;
  std::int64_t hidden_width = 104;
  std::int64_t vocabulary = 301;
  std::int64_t margin = 0;  ///< Columns on either side of each matrix, which must stay as they are.
};

/// Runs every operation on seeded numbers, with these kernels and with ATen's in float32 on the
/// CPU. Says which is the first to differ by more than its rounding, if any does.
std::optional<std::string> find_difference(Kernels& kernels, const CheckShape& shape);

}  // namespace kgprobe::cuda
