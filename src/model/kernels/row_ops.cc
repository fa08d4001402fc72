#include "model/kernels/row_ops.h"

#include <algorithm>
#include <array>
#include <numbers>

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/row_ops.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/algo/transform-inl.h>
#include <hwy/contrib/dot/dot-inl.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

constexpr Floats kFloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr float kLowest = std::numeric_limits<float>::lowest();

// Beyond this, an exponential is lost beside 1 or swamps it. Stopping here keeps subnormal numbers,
// which are slow, out of the products that follow.
constexpr float kExponentLimit = 50;

HWY_INLINE Vector splat(float value) { return hn::Set(kFloats, value); }

HWY_INLINE Vector exp_of_negative(Vector x) {
  const Vector floor = splat(-kExponentLimit);
  return hn::IfThenZeroElse(hn::Lt(x, floor), hn::Exp(kFloats, hn::Max(x, floor)));
}

HWY_INLINE Vector times_sigmoid(Vector x, Vector of) {
  const Vector exponent = hn::Clamp(hn::Neg(of), splat(-kExponentLimit), splat(kExponentLimit));
  return hn::Div(x, hn::Add(splat(1), hn::Exp(kFloats, exponent)));
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
HWY_INLINE Vector gelu_tanh(Vector x) {
  constexpr float kLinear = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  constexpr float kCubic = 0.044715F * kLinear;
  return times_sigmoid(x, hn::Mul(x, hn::MulAdd(hn::Mul(x, x), splat(kCubic), splat(kLinear))));
}

float largest_of(std::span<const float> x) {
  Vector largest = splat(kLowest);
  hn::Foreach(kFloats, x.data(), x.size(), largest,
              [&](Floats, Vector value) HWY_ATTR { largest = hn::Max(largest, value); });
  return hn::ReduceMax(kFloats, largest);
}

void rms_norm_row(std::span<const float> x, const float* gain, float epsilon, float* out) {
  const float mean_square =
      hn::Dot::Compute<0>(kFloats, x.data(), x.data(), x.size()) / static_cast<float>(x.size());
  // An overflow must reach the score as NaN, not pass as a row of zeros.
  const float scale = std::isfinite(mean_square) ? 1 / std::sqrt(mean_square + epsilon) : NAN;
  for (std::size_t i = 0; i < x.size(); ++i) out[i] = x[i] * scale * gain[i];
}

void rescale_row(std::span<const float> x, const float* centre, const float* factors, float* out) {
  for (std::size_t i = 0; i < x.size(); ++i) out[i] = (x[i] - centre[i]) * factors[i];
}

template <typename Function>
HWY_INLINE void apply(std::span<float> x, const float* factor, const Function& function) {
  if (factor == nullptr) {
    hn::Transform(kFloats, x.data(), x.size(),
                  [&](Floats, Vector value) HWY_ATTR { return function(value); });
  } else {
    hn::Transform1(kFloats, x.data(), x.size(), factor,
                   [&](Floats, Vector value, Vector by)
                       HWY_ATTR { return hn::Mul(function(value), by); });
  }
}

void activate_row(std::span<float> x, const float* factor, Activation activation) {
  switch (activation) {
    case Activation::kRelu:
      // Unlike Max, this keeps a NaN.
      apply(x, factor,
            [](Vector v) HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(v, splat(0)), v); });
      break;
    case Activation::kGeluTanh:
      apply(x, factor, [](Vector v) HWY_ATTR { return gelu_tanh(v); });
      break;
    case Activation::kSilu:
      apply(x, factor, [](Vector v) HWY_ATTR { return times_sigmoid(v, v); });
      break;
    case Activation::kGelu:  // Left scalar: no published T5 uses it.
      for (float& value : x) value *= std::erfc(-value / std::numbers::sqrt2_v<float>) / 2;
      apply(x, factor, [](Vector v) HWY_ATTR { return v; });
      break;
  }
}

// Masked stores are slow on AVX2, so the ragged end goes by way of a whole vector.
void softmax_row(std::span<float> x, const float* offsets) {
  if (offsets != nullptr) {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += offsets[i];
  }
  const std::size_t whole = x.size() / kLanes * kLanes;
  const Vector rest = hn::LoadNOr(splat(kLowest), kFloats, x.data() + whole, x.size() - whole);
  const Vector largest = splat(largest_of(x));
  const Vector rest_powers = exp_of_negative(hn::Sub(rest, largest));
  Vector sum = rest_powers;
  for (std::size_t i = 0; i < whole; i += kLanes) {
    const Vector power = exp_of_negative(hn::Sub(hn::LoadU(kFloats, &x[i]), largest));
    sum = hn::Add(sum, power);
    hn::StoreU(power, kFloats, &x[i]);
  }
  const float scale = 1 / hn::ReduceSum(kFloats, sum);
  for (float& value : x.first(whole)) value *= scale;
  std::array<float, kLanes> ending;
  hn::StoreU(hn::Mul(rest_powers, splat(scale)), kFloats, ending.data());
  std::copy_n(ending.begin(), x.size() - whole, x.data() + whole);
}

void soft_cap_row(std::span<float> x, float cap) {
  apply(x, nullptr, [&](Vector v) HWY_ATTR {
    // Adding 0 * v lets a NaN through, which Tanh would lose.
    return hn::MulAdd(v, splat(0), hn::Mul(splat(cap), hn::Tanh(kFloats, hn::Div(v, splat(cap)))));
  });
}

void rotate_row(std::span<float> x, const float* angles, float factor) {
  const std::size_t half = x.size() / 2;
  float* HWY_RESTRICT first = x.data();
  float* HWY_RESTRICT second = x.data() + half;
  for (std::size_t i = 0; i < half; ++i) {
    const float one = first[i] * factor;
    const float other = second[i] * factor;
    first[i] = (one * angles[i]) - (other * angles[half + i]);
    second[i] = (one * angles[half + i]) + (other * angles[i]);
  }
}

void add_exponentials(LogSumExp& total, std::span<const float> x) {
  const float largest = std::max(total.largest, largest_of(x));
  Vector sum = splat(0);
  hn::Foreach(kFloats, x.data(), x.size(), splat(kLowest), [&](Floats, Vector value) HWY_ATTR {
    // Adding 0 * value lets a NaN through, which Max and Exp would lose.
    const Vector power = exp_of_negative(hn::Sub(value, splat(largest)));
    sum = hn::Add(sum, hn::MulAdd(value, splat(0), power));
  });
  total.sum = (total.sum * std::exp(total.largest - largest)) + hn::ReduceSum(kFloats, sum);
  total.largest = largest;
}

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(activate_row);
HWY_EXPORT(add_exponentials);
HWY_EXPORT(rescale_row);
HWY_EXPORT(rms_norm_row);
HWY_EXPORT(rotate_row);
HWY_EXPORT(soft_cap_row);
HWY_EXPORT(softmax_row);

void rms_norm_row(std::span<const float> x, const float* gain, float epsilon, float* out) {
  HWY_DYNAMIC_DISPATCH(rms_norm_row)(x, gain, epsilon, out);
}

void activate_row(std::span<float> x, const float* factor, Activation activation) {
  HWY_DYNAMIC_DISPATCH(activate_row)(x, factor, activation);
}

void softmax_row(std::span<float> x, const float* offsets) {
  HWY_DYNAMIC_DISPATCH(softmax_row)(x, offsets);
}

void soft_cap_row(std::span<float> x, float cap) { HWY_DYNAMIC_DISPATCH(soft_cap_row)(x, cap); }

void rotate_row(std::span<float> x, const float* angles, float factor) {
  HWY_DYNAMIC_DISPATCH(rotate_row)(x, angles, factor);
}

void LogSumExp::add(std::span<const float> x) { HWY_DYNAMIC_DISPATCH(add_exponentials)(*this, x); }

void rescale_row(std::span<const float> x, const float* centre, const float* factors, float* out) {
  HWY_DYNAMIC_DISPATCH(rescale_row)(x, centre, factors, out);
}

}  // namespace kgprobe
#endif
