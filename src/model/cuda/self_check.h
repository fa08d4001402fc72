#pragma once

#include <optional>
#include <string>

#include "model/kernels/kernels.h"

namespace kgprobe::cuda {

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
