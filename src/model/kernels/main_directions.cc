#include "model/kernels/main_directions.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/main_directions.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

// NOLINTBEGIN(modernize-avoid-c-arrays): on Arm, a std::array cannot construct these vectors.
HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

constexpr std::size_t kCount = MainDirections::kCount;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());

void project(std::span<const float> x, const float* basis, float* along) {
  const Floats d;
  hn::Vec<Floats> sums[kCount];
  HWY_UNROLL(8)
  for (auto& sum : sums) sum = hn::Zero(d);
  for (std::size_t at = 0; at < x.size(); at += kLanes) {
    const auto values = hn::LoadU(d, &x[at]);
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kCount; ++i) {
      sums[i] =
          hn::MulAdd(values, hn::LoadU(d, basis + (i * padded_stride(x.size())) + at), sums[i]);
    }
  }
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kCount; ++i) along[i] = hn::ReduceSum(d, sums[i]);
}

void subtract(std::span<float> x, const float* basis, const float* along) {
  const Floats d;
  hn::Vec<Floats> parts[kCount];
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kCount; ++i) parts[i] = hn::Set(d, along[i]);
  for (std::size_t at = 0; at < x.size(); at += kLanes) {
    auto rest = hn::LoadU(d, &x[at]);
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kCount; ++i) {
      rest =
          hn::NegMulAdd(parts[i], hn::LoadU(d, basis + (i * padded_stride(x.size())) + at), rest);
    }
    hn::StoreU(rest, d, &x[at]);
  }
}

// sum += factor * x
void add_multiple(std::span<const float> x, float factor, float* sum) {
  for (std::size_t i = 0; i < x.size(); ++i) sum[i] += factor * x[i];
}

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(modernize-avoid-c-arrays)

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(add_multiple);
HWY_EXPORT(project);
HWY_EXPORT(subtract);

namespace {

double dot(std::span<const float> one, std::span<const float> other) {
  double sum = 0;
  for (std::size_t i = 0; i < one.size(); ++i) sum += static_cast<double>(one[i]) * other[i];
  return sum;
}

// Gram-Schmidt, twice over, since once leaves rounding errors. A row that the earlier ones span
// becomes zero.
void make_orthonormal(Rows basis) {
  for (std::size_t row = 0; row < basis.count; ++row) {
    const double before = dot(basis[row], basis[row]);
    for (std::size_t turn = 0; turn < 2 * row; ++turn) {
      const std::span<const float> earlier = basis[turn % row];
      HWY_DYNAMIC_DISPATCH(add_multiple)(earlier, static_cast<float>(-dot(earlier, basis[row])),
                                         basis[row].data());
    }
    const double after = dot(basis[row], basis[row]);
    const double factor = after > 1e-8 * before ? 1 / std::sqrt(after) : 0;
    for (float& value : basis[row]) value = static_cast<float>(value * factor);
  }
}

}  // namespace

// By power iteration from a fixed start. Any directions give the right product, so a few turns do.
MainDirections::MainDirections(Rows sample) : basis_(kCount * padded_stride(sample.width)) {
  constexpr int kTurns = 4;
  Random random(0);
  for (float& value : basis_) value = static_cast<float>(random.below(2001)) - 1000;
  const std::size_t width = sample.width;
  const std::size_t stride = padded_stride(width);
  make_orthonormal({basis_.data(), kCount, width, stride});
  AlignedFloats next(basis_.size());
  for (int turn = 0; turn < kTurns; ++turn) {
    std::ranges::fill(next, 0.0F);
    for (std::size_t row = 0; row < sample.count; ++row) {
      std::array<float, kCount> along{};
      HWY_DYNAMIC_DISPATCH(project)(sample[row], basis_.data(), along.data());
      for (std::size_t i = 0; i < kCount; ++i) {
        HWY_DYNAMIC_DISPATCH(add_multiple)(sample[row], along[i], &next[i * stride]);
      }
    }
    make_orthonormal({next.data(), kCount, width, stride});
    basis_.swap(next);
  }
}

void MainDirections::split_off(std::span<float> x, float* along) const {
  HWY_DYNAMIC_DISPATCH(project)(x, basis_.data(), along);
  HWY_DYNAMIC_DISPATCH(subtract)(x, basis_.data(), along);
}

}  // namespace kgprobe
#endif
