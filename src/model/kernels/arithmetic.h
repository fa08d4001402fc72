#pragma once

#include <string_view>

namespace kgprobe {

/// How the CPU's matrix products store their weights, and what they multiply. Totals have 32 bits.
enum class Arithmetic {
  kFloat32,
  kBfloat16,           ///< Both sides, in pairs.
  kBfloat16InFloat32,  ///< The weights are widened as they are used; activations are not rounded.
  kInt8,               ///< Both sides, in fours.
  kInt8InShorts,       ///< Without VNNI: sixteen products at a time are summed in 16 bits.
};

constexpr bool is_int8(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::kInt8 || arithmetic == Arithmetic::kInt8InShorts;
}

/// The fastest for "float32", "bfloat16" or "int8" on this processor. The others work, but slowly.
Arithmetic best_arithmetic(std::string_view dtype);

/// What T5's cross-attention multiplies, beside linear layers in that arithmetic.
Arithmetic cross_attention_arithmetic(Arithmetic linear);

}  // namespace kgprobe
