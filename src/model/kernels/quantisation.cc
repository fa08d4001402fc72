#include "model/kernels/quantisation.h"

#include <algorithm>
#include <bit>
#include <cmath>

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/quantisation.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

// NOLINTBEGIN(modernize-avoid-c-arrays): on Arm, a std::array cannot construct these vectors.
HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

constexpr Floats kFloats;
constexpr hn::RebindToSigned<Floats> kIntegers;
constexpr hn::Repartition<std::int16_t, Floats> kShorts;
constexpr hn::Repartition<std::int8_t, Floats> kBytes;
constexpr hn::Repartition<hwy::bfloat16_t, Floats> kBfloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

template <typename Numbers>
HWY_INLINE void store_words(Numbers numbers, float* words) {
  hn::StoreU(hn::BitCast(kFloats, numbers), kFloats, words);
}

HWY_INLINE void round_row(std::span<const float> x, float* words) {
  std::size_t at = 0;
  for (; at + (2 * kLanes) <= x.size(); at += 2 * kLanes) {
    store_words(hn::OrderedDemote2To(kBfloats, hn::LoadU(kFloats, &x[at]),
                                     hn::LoadU(kFloats, &x[at + kLanes])),
                words + (at / 2));
  }
  if (at == x.size()) return;
  const std::size_t rest = x.size() - at;
  const Vector second =
      rest > kLanes ? hn::LoadN(kFloats, &x[at + kLanes], rest - kLanes) : hn::Zero(kFloats);
  const auto pairs = hn::OrderedDemote2To(kBfloats, hn::LoadN(kFloats, &x[at], rest), second);
  hn::StoreN(hn::BitCast(kFloats, pairs), kFloats, words + (at / 2), (rest + 1) / 2);
}

void round_to_bfloat16(Rows x, Rows words) {
  for (std::size_t row = 0; row < x.count; ++row) round_row(x[row], words[row].data());
}

// In the lower half of each word.
HWY_INLINE auto rounded_bits(Vector x) {
  const auto rounded = hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, Floats>(), x);
  return hn::PromoteTo(kIntegers, hn::BitCast(hn::Rebind<std::uint16_t, Floats>(), rounded));
}

void round_row_pairs(Rows x, Rows words) {
  for (std::size_t row = 0; row < x.count; row += 2) {
    const float* const first = x[row].data();
    const float* const second = row + 1 < x.count ? x[row + 1].data() : nullptr;
    float* const out = words[row / 2].data();
    for (std::size_t at = 0; at < x.width; at += kLanes) {
      const std::size_t rest = std::min(x.width - at, kLanes);
      auto pairs = rounded_bits(hn::LoadN(kFloats, first + at, rest));
      if (second != nullptr) {
        pairs =
            hn::Or(pairs, hn::ShiftLeft<16>(rounded_bits(hn::LoadN(kFloats, second + at, rest))));
      }
      hn::StoreN(hn::BitCast(kFloats, pairs), kFloats, out + at, rest);
    }
  }
}

// Each pair of lanes this far apart becomes its sum and its difference.
template <std::size_t kDistance>
HWY_INLINE Vector butterfly(Vector v) {
  if constexpr (kDistance >= kLanes) {
    return v;
  } else {
    const auto lane = hn::Iota(kIntegers, 0);
    const auto distance = hn::Set(kIntegers, kDistance);
    const Vector sign = hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(lane, distance)),
                                       hn::Set(kFloats, -1), hn::Set(kFloats, 1));
    if constexpr (kDistance == 1) return hn::MulAdd(v, sign, hn::Reverse2(kFloats, v));
    if constexpr (kDistance == 2) return hn::MulAdd(v, sign, hn::Shuffle1032(v));
    const auto partner = hn::IndicesFromVec(kFloats, hn::Xor(lane, distance));
    return hn::MulAdd(v, sign, hn::TableLookupLanes(v, partner));
  }
}

// The Hadamard transform across these vectors, which lie `stride` apart, and perhaps first within.
template <std::size_t kVectors, bool kWithin>
HWY_INLINE void rotate_vectors(float* x, std::size_t stride) {
  constexpr std::size_t kStages = std::countr_zero(kVectors);
  Vector v[kVectors];
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < kVectors; ++i) {
    v[i] = hn::LoadU(kFloats, x + (i * stride));
    if constexpr (kWithin) v[i] = butterfly<8>(butterfly<4>(butterfly<2>(butterfly<1>(v[i]))));
  }
  HWY_UNROLL(4)
  for (std::size_t stage = 0; stage < kStages; ++stage) {
    const std::size_t distance = std::size_t{1} << stage;
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kVectors; ++i) {
      if ((i & distance) != 0) continue;
      const Vector difference = hn::Sub(v[i], v[i | distance]);
      v[i] = hn::Add(v[i], v[i | distance]);
      v[i | distance] = difference;
    }
  }
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < kVectors; ++i) hn::StoreU(v[i], kFloats, x + (i * stride));
}

// Joins rotated parts of that length, as many in one pass as the registers hold.
template <std::size_t kParts = kLanes == 16 ? 16 : 8>
void join_rotated(std::span<float> x, std::size_t length) {
  for (; length * kParts <= x.size(); length *= kParts) {
    for (std::size_t start = 0; start < x.size(); start += length * kParts) {
      for (std::size_t at = start; at < start + length; at += kLanes)
        rotate_vectors<kParts, false>(&x[at], length);
    }
  }
  if constexpr (kParts > 2) join_rotated<kParts / 2>(x, length);
}

void rotate_run(std::span<float> x) {
  for (std::size_t at = 0; at < x.size(); at += kRotationBlock)
    rotate_vectors<kRotationBlock / kLanes, true>(&x[at], kLanes);
  join_rotated(x, kRotationBlock);
}

void rotate_blocks(std::span<float> x) {
  for (; !x.empty(); x = x.subspan(std::bit_floor(x.size())))
    rotate_run(x.first(std::bit_floor(x.size())));
}

float largest_pair(std::span<const float> x) {
  Vector largest = hn::Zero(kFloats);
  for (std::size_t at = 0; at < x.size(); at += kLanes) {
    const Vector v = hn::LoadU(kFloats, &x[at]);
    largest = hn::Max(largest, hn::Abs(hn::Add(v, hn::Reverse2(kFloats, v))));
  }
  return hn::ReduceMax(kFloats, largest);
}

// Compared as integers, a NaN is the largest of all, and so is not lost.
float largest_magnitude(std::span<const float> x) {
  const auto magnitude = [&](std::size_t at) HWY_ATTR {
    return hn::BitCast(kIntegers, hn::Abs(hn::LoadU(kFloats, &x[at])));
  };
  auto largest = hn::Zero(kIntegers);
  for (std::size_t at = 0; at < x.size(); at += 4 * kLanes) {
    const auto first = hn::Max(magnitude(at), magnitude(at + kLanes));
    const auto second = hn::Max(magnitude(at + (2 * kLanes)), magnitude(at + (3 * kLanes)));
    largest = hn::Max(largest, hn::Max(first, second));
  }
  return std::bit_cast<float>(hn::ReduceMax(kIntegers, largest));
}

// The squares of a group's numbers, summed down to one vector.
HWY_INLINE Vector group_squares(const float* group) {
  Vector squares = hn::Zero(kFloats);
  HWY_UNROLL(8)
  for (std::size_t at = 0; at < 4 * kGroupWords; at += kLanes) {
    const Vector numbers = hn::LoadU(kFloats, group + at);
    squares = hn::MulAdd(numbers, numbers, squares);
  }
  return squares;
}

// The greatest length, as a vector, of the numbers that go into one 16-bit sum.
float longest_half(std::span<const float> x) {
  Vector longest = hn::Zero(kFloats);
  for (std::size_t at = 0; at < x.size(); at += 4 * kGroupWords) {
    Vector squares = group_squares(&x[at]);
    // A word's numbers are four neighbouring lanes.
    if constexpr (kLanes > 8)
      squares = hn::Add(squares, hn::ConcatLowerUpper(kFloats, squares, squares));
    if constexpr (kLanes > 4) squares = hn::Add(squares, hn::SwapAdjacentBlocks(squares));
    longest = hn::Max(longest, hn::Add(squares, hn::Reverse2(kFloats, squares)));
  }
  return std::sqrt(hn::ReduceMax(kFloats, longest));
}

float step_for(std::span<const float> x, Side side, Arithmetic arithmetic) {
  constexpr float kLargestStep = 127;
  constexpr float kLeastMagnitude = 1e-15F;  // Its square is still a normal number.
  const float step = std::max(largest_magnitude(x), kLeastMagnitude) / kLargestStep;
  if (arithmetic != Arithmetic::kInt8InShorts) return step;

  // A sum is at most the product of its two sides' lengths (Cauchy-Schwarz). Rotated rows are close
  // to normal, and with these lengths their steps grow by only a few percent.
  constexpr float kActivationLength = 208;
  constexpr float kWeightLength = 157;
  constexpr float kRounding = 2;  // The length of sixteen half steps.
  static_assert(kActivationLength * kWeightLength < 1U << 15U && kGroupWords == 8);
  if (side == Side::kActivations)
    return std::max(step, longest_half(x) / (kActivationLength - kRounding));
  // A pair's products are added before the offset is cancelled, and would saturate. Rounding takes
  // two weights' sum to 128 at most, and 128 times 255 is below 2^15.
  return std::max(
      {step, longest_half(x) / (kWeightLength - kRounding), largest_pair(x) / kLargestStep});
}

// Spreads the groups out, from the last, and puts its start before each.
void insert_starts(float* words, std::size_t groups) {
  const hn::FixedTag<float, 4> four;
  const hn::Repartition<std::int16_t, decltype(four)> halves;
  const auto offsets = hn::Set(hn::Repartition<std::uint8_t, decltype(four)>(), kUnsignedOffset);
  const auto offset_products = [&](auto weights) HWY_ATTR {
    const hn::Repartition<std::int8_t, decltype(four)> bytes;
    return hn::SatWidenMulPairwiseAdd(halves, offsets, hn::BitCast(bytes, weights));
  };
  for (std::size_t group = groups; group-- > 0;) {
    const auto first = hn::LoadU(four, words + (group * kGroupWords));
    const auto second = hn::LoadU(four, words + (group * kGroupWords) + 4);
    auto sum = hn::Add(offset_products(first), offset_products(second));
    sum = hn::Add(sum, hn::BitCast(halves, hn::Shuffle1032(hn::BitCast(four, sum))));
    sum = hn::Add(sum, hn::BitCast(halves, hn::Reverse2(four, hn::BitCast(four, sum))));
    float* start = words + (group * (kGroupWords + 1));
    hn::StoreU(hn::BitCast(four, hn::Neg(sum)), four, start);
    hn::StoreU(first, four, start + 1);
    hn::StoreU(second, four, start + 5);
  }
}

// Two vectors of numbers as steps, which are also added to `sum`.
HWY_INLINE auto round_two(const float* from, Vector factor, hn::Vec<decltype(kIntegers)>& sum) {
  const auto first = hn::NearestInt(hn::Mul(hn::LoadU(kFloats, from), factor));
  const auto second = hn::NearestInt(hn::Mul(hn::LoadU(kFloats, from + kLanes), factor));
  sum = hn::Add(sum, hn::Add(first, second));
  return hn::OrderedDemote2To(kShorts, first, second);
}

Quantised quantise(std::span<const float> x, Side side, Arithmetic arithmetic, float* words) {
  const float scale = step_for(x, side, arithmetic);
  const Vector factor = hn::Set(kFloats, 1 / scale);
  // Flipping a signed byte's top bit adds the offset.
  const auto flip = side == Side::kActivations ? hn::SignBit(kBytes) : hn::Zero(kBytes);
  const std::size_t depth = x.size() / 4;
  auto sum = hn::Zero(kIntegers);
  for (std::size_t word = 0; word < depth; word += kLanes) {
    const auto first = round_two(&x[4 * word], factor, sum);
    const auto second = round_two(&x[(4 * word) + (2 * kLanes)], factor, sum);
    store_words(hn::Xor(hn::OrderedDemote2To(kBytes, first, second), flip), words + word);
  }
  if (quantised_words(x.size(), side, arithmetic) > depth)
    insert_starts(words, depth / kGroupWords);
  return {.scale = scale, .sum = hn::ReduceSum(kIntegers, sum)};
}

void widen(const Panels& panels, std::size_t panel, float* wide) {
  const float* const words = panels.words;
  const std::size_t size = panels.depth * panel;

  for (std::size_t row = 0; row < size; row += panel) {
    for (std::size_t at = row; at < row + panel; at += kLanes) {
      const auto pairs = hn::BitCast(kBfloats, hn::LoadU(kFloats, words + at));
      store_words(hn::PromoteEvenTo(kFloats, pairs), wide + row + at);
      store_words(hn::PromoteOddTo(kFloats, pairs), wide + row + panel + at);
    }
  }
}

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(modernize-avoid-c-arrays)

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(quantise);
HWY_EXPORT(rotate_blocks);
HWY_EXPORT(round_row_pairs);
HWY_EXPORT(round_to_bfloat16);
HWY_EXPORT(widen);

Rows round_to_bfloat16(Rows x, Scratch& memory) {
  const Rows words = memory.rows(x.count, bfloat16_words(x.width));
  HWY_DYNAMIC_DISPATCH(round_to_bfloat16)(x, words);
  return words;
}

Rows round_row_pairs(Rows x, Scratch& memory) {
  const Rows words = memory.rows(bfloat16_words(x.count), x.width);
  HWY_DYNAMIC_DISPATCH(round_row_pairs)(x, words);
  return words;
}

void rotate_blocks(std::span<float> x) { HWY_DYNAMIC_DISPATCH(rotate_blocks)(x); }

float rotation_gain(std::size_t column, std::size_t width) {
  const std::size_t run = std::bit_floor(width);
  return column < run ? std::sqrt(static_cast<float>(run))
                      : rotation_gain(column - run, width - run);
}

Quantised quantise(std::span<const float> x, Side side, Arithmetic arithmetic, float* words) {
  return HWY_DYNAMIC_DISPATCH(quantise)(x, side, arithmetic, words);
}

const float* widened(const Panels& panels, std::size_t panel) {
  thread_local Scratch scratch;
  float* wide = scratch.floats(2 * panels.depth * panel);
  HWY_DYNAMIC_DISPATCH(widen)(panels, panel, wide);
  return wide;
}

}  // namespace kgprobe
#endif
