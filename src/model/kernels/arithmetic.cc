#include "model/kernels/arithmetic.h"

#include <hwy/targets.h>

#include "kgprobe/model/machine.h"

namespace kgprobe {
namespace {

// Highway gives its better targets the lower bits.
std::int64_t best_target() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets & -targets;
}

bool multiplies_bfloat16() { return (best_target() & (HWY_AVX3_ZEN4 | HWY_NEON_BF16)) != 0; }
bool sums_bytes_in_shorts() { return (best_target() & (HWY_AVX2 | HWY_AVX3)) != 0; }

}  // namespace

Arithmetic best_arithmetic(std::string_view dtype) {
  if (dtype == "int8")
    return sums_bytes_in_shorts() ? Arithmetic::kInt8InShorts : Arithmetic::kInt8;
  if (dtype != "bfloat16") return Arithmetic::kFloat32;
  return multiplies_bfloat16() ? Arithmetic::kBfloat16 : Arithmetic::kBfloat16InFloat32;
}

Arithmetic cross_attention_arithmetic(Arithmetic linear) {
  const bool rounds =
      linear == Arithmetic::kBfloat16 || (linear == Arithmetic::kInt8 && multiplies_bfloat16());
  return rounds ? Arithmetic::kBfloat16 : Arithmetic::kFloat32;
}

std::string vector_instructions() {
  switch (best_target()) {
    case HWY_AVX3:
      return "AVX-512";
    case HWY_AVX3_DL:
      return "AVX-512 with VNNI";
    case HWY_AVX3_ZEN4:
      return "AVX-512 with VNNI and BF16";
    default:
      return hwy::TargetName(best_target());
  }
}

std::string cpu_products(std::string_view dtype) {
  switch (best_arithmetic(dtype)) {
    case Arithmetic::kBfloat16InFloat32:
      return "float32";
    case Arithmetic::kInt8InShorts:
      return "int8 without VNNI";
    case Arithmetic::kInt8:
      return multiplies_bfloat16() ? "int8, with T5's cross-attention in bfloat16" : "int8";
    default:
      return std::string(dtype);
  }
}

}  // namespace kgprobe
