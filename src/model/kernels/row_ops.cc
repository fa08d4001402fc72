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
#include <hwy/highway.h>

#include "model/kernels/powers-inl.h"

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

// For x within the limit, to about one rounding. It takes half the operations of Highway's Exp,
// which also handles the ends of the range, and unlike that it keeps a NaN.
HWY_INLINE Vector exp_within_limit(Vector x) {
  const Vector log2e = splat(std::numbers::log2e_v<float>);
  const Vector shifted = hn::MulAdd(x, log2e, splat(kRounder));
  return power_of_two(shifted, hn::MulSub(x, log2e, hn::Sub(shifted, splat(kRounder))));
}

HWY_INLINE Vector exp_of_negative(Vector x) {
  return hn::IfThenZeroElse(hn::Lt(x, splat(-kExponentLimit)), exp_within_limit(x));
}

HWY_INLINE Vector times_sigmoid(Vector x, Vector of) {
  const Vector exponent = hn::Clamp(hn::Neg(of), splat(-kExponentLimit), splat(kExponentLimit));
  return hn::Div(x, hn::Add(splat(1), exp_within_limit(exponent)));
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
HWY_INLINE Vector gelu_tanh(Vector x) {
  constexpr float kLinear = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  constexpr float kCubic = 0.044715F * kLinear;
  return times_sigmoid(x, hn::Mul(x, hn::MulAdd(hn::Mul(x, x), splat(kCubic), splat(kLinear))));
}

// Fills `out` with `function(load)`, where `load` gives the vector at the same place in any row.
template <typename Function>
HWY_INLINE void fill_row(std::span<float> out, const Function& function) {
  std::size_t at = 0;
  for (; at + kLanes <= out.size(); at += kLanes) {
    const auto load = [at](const float* row) HWY_ATTR { return hn::LoadU(kFloats, row + at); };
    hn::StoreU(function(load), kFloats, &out[at]);
  }
  if (const std::size_t rest = out.size() - at; rest > 0) {
    const auto load = [&](const float* row) HWY_ATTR { return hn::LoadN(kFloats, row + at, rest); };
    hn::StoreN(function(load), kFloats, &out[at], rest);
  }
}

float largest_of(std::span<const float> x) {
  Vector largest = splat(kLowest);
  hn::Foreach(kFloats, x.data(), x.size(), largest,
              [&](Floats, Vector value) HWY_ATTR { largest = hn::Max(largest, value); });
  return hn::ReduceMax(kFloats, largest);
}

float dot_product(std::span<const float> x, const float* other) {
  return hn::Dot::Compute<0>(kFloats, x.data(), other, x.size());
}

void rms_norm_row(std::span<const float> x, const float* gain, float epsilon, float* out) {
  const float mean_square = dot_product(x, x.data()) / static_cast<float>(x.size());
  // An overflow must reach the score as NaN, not pass as a row of zeros.
  const float scale = std::isfinite(mean_square) ? 1 / std::sqrt(mean_square + epsilon) : NAN;
  fill_row({out, x.size()}, [&](const auto& load) HWY_ATTR {
    return hn::Mul(hn::Mul(load(x.data()), splat(scale)), load(gain));
  });
}

void layer_norm_row(std::span<const float> x, const float* gain, const float* bias, float epsilon,
                    float* out) {
  Vector sum = splat(0);
  hn::Foreach(kFloats, x.data(), x.size(), sum,
              [&](Floats, Vector value) HWY_ATTR { sum = hn::Add(sum, value); });
  const Vector mean = splat(hn::ReduceSum(kFloats, sum) / static_cast<float>(x.size()));
  const std::span<float> row(out, x.size());
  fill_row(row, [&](const auto& load) HWY_ATTR { return hn::Sub(load(x.data()), mean); });
  rms_norm_row(row, gain, epsilon, out);
  fill_row(row, [&](const auto& load) HWY_ATTR { return hn::Add(load(out), load(bias)); });
}

void rescale_row(std::span<const float> x, const float* centre, const float* factors, float* out) {
  fill_row({out, x.size()}, [&](const auto& load) HWY_ATTR {
    return hn::Mul(hn::Sub(load(x.data()), load(centre)), load(factors));
  });
}

template <typename Function>
HWY_INLINE void apply(Rows x, Rows out, const Function& function) {
  for (std::size_t row = 0; row < x.count; ++row) {
    prefetch(out, row + 8);
    const float* const from = x[row].data();
    if (x.width == out.width) {
      fill_row(out[row], [&](const auto& load) HWY_ATTR { return function(load(from)); });
    } else {
      fill_row(out[row], [&](const auto& load) HWY_ATTR {
        return hn::Mul(function(load(from)), load(from + out.width));
      });
    }
  }
}

// With formula 7.1.26 of Abramowitz and Stegun for the error function, which is within 1.5e-7.
HWY_INLINE Vector exact_gelu(Vector x) {
  const Vector z = hn::Mul(hn::Abs(x), splat(1 / std::numbers::sqrt2_v<float>));
  const Vector t = hn::Div(splat(1), hn::MulAdd(z, splat(0.3275911F), splat(1)));
  Vector series = splat(1.061405429F / 2);
  for (const float term : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F})
    series = hn::MulAdd(series, t, splat(term / 2));
  const Vector tail = hn::Mul(hn::Mul(series, t), exp_of_negative(hn::Neg(hn::Mul(z, z))));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, splat(0)), tail, hn::Sub(splat(1), tail)));
}

void activate_rows(Rows x, Activation activation, Rows out) {
  switch (activation) {
    case Activation::kRelu:
      // Unlike Max, this keeps a NaN.
      apply(x, out, [](Vector v) HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(v, splat(0)), v); });
      break;
    case Activation::kGeluTanh:
      apply(x, out, [](Vector v) HWY_ATTR { return gelu_tanh(v); });
      break;
    case Activation::kSilu:
      apply(x, out, [](Vector v) HWY_ATTR { return times_sigmoid(v, v); });
      break;
    case Activation::kGelu:
      apply(x, out, [](Vector v) HWY_ATTR { return exact_gelu(v); });
      break;
  }
}

// One row's softmax, in steps. Its ragged end stays here, since masked stores are slow on AVX2.
class Softmax {
 public:
  HWY_INLINE void find_largest(const SoftmaxRow& row) {
    x_ = row.x.data();
    whole_ = row.x.size() / kLanes * kLanes;
    left_ = row.x.size() - whole_;
    const float* const offsets = row.offsets;
    Vector largest = hn::LoadNOr(splat(kLowest), kFloats, x_ + whole_, left_);
    if (offsets != nullptr) largest = hn::Add(largest, hn::LoadN(kFloats, offsets + whole_, left_));
    hn::StoreU(largest, kFloats, rest_.data());
    change([&](Vector score, std::size_t at) HWY_ATTR {
      if (offsets != nullptr) score = hn::Add(score, hn::LoadU(kFloats, offsets + at));
      largest = hn::Max(largest, score);
      return score;
    });
    largest_ = hn::ReduceMax(kFloats, largest);
  }

  HWY_INLINE void exponentiate() {
    const Vector largest = splat(largest_);
    Vector sum = exp_of_negative(hn::Sub(hn::LoadU(kFloats, rest_.data()), largest));
    hn::StoreU(sum, kFloats, rest_.data());
    change([&](Vector score, std::size_t /*at*/) HWY_ATTR {
      const Vector power = exp_of_negative(hn::Sub(score, largest));
      sum = hn::Add(sum, power);
      return power;
    });
    hn::StoreU(sum, kFloats, sums_.data());
  }

  HWY_INLINE void sum() { scale_ = 1 / hn::ReduceSum(kFloats, hn::LoadU(kFloats, sums_.data())); }

  HWY_INLINE void scale() {
    const Vector scale = splat(scale_);
    change([&](Vector power, std::size_t /*at*/) HWY_ATTR { return hn::Mul(power, scale); });
    hn::StoreN(hn::Mul(hn::LoadU(kFloats, rest_.data()), scale), kFloats, x_ + whole_, left_);
  }

 private:
  template <typename Function>
  HWY_INLINE void change(const Function& function) {
    float* const x = x_;
    for (std::size_t at = 0, end = whole_; at < end; at += kLanes)
      hn::StoreU(function(hn::LoadU(kFloats, x + at), at), kFloats, x + at);
  }

  HWY_ALIGN std::array<float, kLanes> rest_;
  std::array<float, kLanes> sums_;
  float* x_;
  std::size_t whole_;
  std::size_t left_;
  float largest_;
  float scale_;
};

// Each step waits for the whole of the one before, so several rows take it in turn.
void softmax_rows(std::span<const SoftmaxRow> rows) {
  std::array<Softmax, 12> room;
  for (std::size_t first = 0; first < rows.size(); first += room.size()) {
    const auto group = std::span(room).first(std::min(room.size(), rows.size() - first));
    for (std::size_t i = 0; i < group.size(); ++i) group[i].find_largest(rows[first + i]);
    for (Softmax& row : group) row.exponentiate();
    for (Softmax& row : group) row.sum();
    for (Softmax& row : group) row.scale();
  }
}

void soft_cap_row(std::span<float> x, float cap) {
  hn::Transform(kFloats, x.data(), x.size(),
                [&](Floats, Vector v) HWY_ATTR { return soft_capped(v, cap); });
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
    // Adding 0 * value makes a NaN of an overflow downwards too.
    const Vector power = exp_of_negative(hn::Sub(value, splat(largest)));
    sum = hn::Add(sum, hn::MulAdd(value, splat(0), power));
  });
  if (largest != total.largest) total.sum *= std::exp(total.largest - largest);
  total.sum += hn::ReduceSum(kFloats, sum);
  total.largest = largest;
}

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(activate_rows);
HWY_EXPORT(add_exponentials);
HWY_EXPORT(dot_product);
HWY_EXPORT(layer_norm_row);
HWY_EXPORT(rescale_row);
HWY_EXPORT(rms_norm_row);
HWY_EXPORT(rotate_row);
HWY_EXPORT(soft_cap_row);
HWY_EXPORT(softmax_rows);

float dot_product(std::span<const float> x, const float* other) {
  return HWY_DYNAMIC_DISPATCH(dot_product)(x, other);
}

void rms_norm_row(std::span<const float> x, const float* gain, float epsilon, float* out) {
  HWY_DYNAMIC_DISPATCH(rms_norm_row)(x, gain, epsilon, out);
}

void layer_norm_row(std::span<const float> x, const float* gain, const float* bias, float epsilon,
                    float* out) {
  HWY_DYNAMIC_DISPATCH(layer_norm_row)(x, gain, bias, epsilon, out);
}

void activate_rows(Rows x, Activation activation, Rows out) {
  HWY_DYNAMIC_DISPATCH(activate_rows)(x, activation, out);
}

void softmax_rows(std::span<const SoftmaxRow> rows) { HWY_DYNAMIC_DISPATCH(softmax_rows)(rows); }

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
