#include "model/kernels/matmul.h"

#include <algorithm>

#include "model/kernels/narrowing.h"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/matmul.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

// NOLINTBEGIN(modernize-avoid-c-arrays): on Arm, a std::array cannot construct these vectors.
HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Integers = hn::RebindToSigned<Floats>;
using Words = hn::Vec<Floats>;

// A tile's sums, one panel row and one broadcast fill the registers: 16 of them, or 32.
constexpr std::size_t kMostTileRows = 6;
constexpr std::size_t kTileVectors = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES >= 64 ? 4 : 2;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());
constexpr std::size_t kPanel = kTileVectors * kLanes;

// The rows of x in one block stay in L2 while all the panels pass over them.
constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
constexpr std::size_t kLeastBlockRows = 96;

template <typename Number>
HWY_INLINE auto as(Words words) {
  return hn::BitCast(hn::Repartition<Number, Floats>(), words);
}

// Each of these adds the products of the numbers in two words to a sum.
struct OneFloat {
  using Sums = Floats;
  static HWY_INLINE Words add(Words x, Words weights, Words sum) {
    return hn::MulAdd(x, weights, sum);
  }
};

struct TwoBfloats {
  using Sums = Floats;
  static HWY_INLINE Words add(Words x, Words weights, Words sum) {
    Words odd = hn::Zero(Sums());  // Unused where the processor has the instruction.
    sum = hn::ReorderWidenMulAccumulate(Sums(), as<hwy::bfloat16_t>(x),
                                        as<hwy::bfloat16_t>(weights), sum, odd);
    return hn::RearrangeToOddPlusEven(sum, odd);
  }
};

// A pair's sum would saturate at 16 bits, were the weights not Int8Form::kWeightsInPairs.
struct TwoBytePairs {
  using Sums = Integers;
  static HWY_INLINE hn::Vec<Sums> add(Words x, Words weights, hn::Vec<Sums> sum) {
    const hn::Repartition<std::int16_t, Floats> shorts;
    const auto pairs =
        hn::SatWidenMulPairwiseAdd(shorts, as<std::uint8_t>(x), as<std::int8_t>(weights));
    return hn::Add(sum, hn::WidenMulPairwiseAdd(Sums(), pairs, hn::Set(shorts, 1)));
  }
};

struct FourBytes {
  using Sums = Integers;
  static HWY_INLINE hn::Vec<Sums> add(Words x, Words weights, hn::Vec<Sums> sum) {
    return hn::SumOfMulQuadAccumulate(Sums(), as<std::uint8_t>(x), as<std::int8_t>(weights), sum);
  }
};

// Pairs of bytes need registers for their products too.
template <typename Step>
constexpr std::size_t kTileRows = std::is_same_v<Step, TwoBytePairs> ? 4 : kMostTileRows;

// While the tiles pass over one panel, each asks for its share of the next, a little with every
// word. Otherwise the first tile of each panel would wait for main memory.
struct Pass {
  Panels panel;
  const char* upcoming = nullptr;
  std::size_t upcoming_step = 0;
};

template <typename Step>
HWY_INLINE Words finished(hn::Vec<typename Step::Sums> sum, const Operand& x, std::size_t row,
                          const Panels& panel, std::size_t column) {
  const Floats d;
  const Words bias = panel.bias != nullptr ? hn::LoadU(d, panel.bias + column) : hn::Zero(d);
  if constexpr (std::is_same_v<typename Step::Sums, Floats>) {
    return hn::Add(sum, bias);
  } else {
    const Integers di;
    sum = hn::Sub(sum, hn::Mul(hn::LoadU(di, panel.sums + column), hn::Set(di, kUnsignedOffset)));
    const Words scale = hn::Mul(hn::Set(d, x.scales[row]), hn::LoadU(d, panel.scales + column));
    return hn::MulAdd(hn::ConvertTo(d, sum), scale, bias);
  }
}

template <typename Step, std::size_t kRows>
using Tile = hn::Vec<typename Step::Sums>[kRows][kTileVectors];

template <typename Step, std::size_t kRows>
HWY_INLINE void accumulate(const Rows& x, const float* HWY_RESTRICT words, const char* upcoming,
                           std::size_t upcoming_step, Tile<Step, kRows>& sums) {
  const Floats d;
  const float* HWY_RESTRICT input = x.data;
  const std::size_t stride = x.stride;
  HWY_UNROLL(4)
  for (std::size_t left = x.width; left > 0;
       --left, ++input, words += kPanel, upcoming += upcoming_step) {
    __builtin_prefetch(upcoming, 0, 2);  // Into L2.
    Words weights[kTileVectors];
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) weights[v] = hn::LoadU(d, words + (v * kLanes));
    HWY_UNROLL(6)
    for (std::size_t row = 0; row < kRows; ++row) {
      const Words value = hn::Set(d, input[row * stride]);
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < kTileVectors; ++v) {
        sums[row][v] = Step::add(value, weights[v], sums[row][v]);
      }
    }
  }
}

template <typename Step, std::size_t kRows>
HWY_NOINLINE void multiply_tile(const Operand& x, const Pass& pass, const Rows& out, Write write) {
  const Floats d;
  // Copies, since a vector store may alias anything, and they would be read again after each.
  float* const corner = out.data;
  const std::size_t stride = out.stride;
  Tile<Step, kRows> sums;
  HWY_UNROLL(6)
  for (std::size_t row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) {
      sums[row][v] = hn::Zero(typename Step::Sums());
      float* place = corner + (row * stride) + (v * kLanes);
      __builtin_prefetch(place, 1, 2);
      if constexpr (std::is_same_v<Step, OneFloat>) {
        if (write == Write::kContinue) sums[row][v] = hn::LoadU(d, place);
      }
    }
  }
  accumulate<Step, kRows>(x.words, pass.panel.words, pass.upcoming, pass.upcoming_step, sums);

  Tile<OneFloat, kRows> totals;
  HWY_UNROLL(6)
  for (std::size_t row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) {
      totals[row][v] = finished<Step>(sums[row][v], x, row, pass.panel, v * kLanes);
    }
  }
  if constexpr (std::is_same_v<typename Step::Sums, Integers>) {
    const auto* next = reinterpret_cast<const char*>(pass.panel.from(kPanel).exact);
    accumulate<OneFloat, kRows>(x.exact, pass.panel.exact, next, kPanel * sizeof(float), totals);
  }

  HWY_UNROLL(6)
  for (std::size_t row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) {
      float* place = corner + (row * stride) + (v * kLanes);
      const Words before = write == Write::kAdd ? hn::LoadU(d, place) : hn::Zero(d);
      hn::StoreU(hn::Add(before, totals[row][v]), d, place);
    }
  }
}

// `out` has room for a whole panel.
template <typename Step, std::size_t kRows = kTileRows<Step>>
void multiply_rows(const Operand& x, const Pass& pass, const Rows& out, Write write) {
  if (out.count == kRows) {
    multiply_tile<Step, kRows>(x, pass, out, write);
  } else if constexpr (kRows > 1) {
    multiply_rows<Step, kRows - 1>(x, pass, out, write);
  }
}

template <typename Step>
void multiply_last_columns(const Operand& x, const Pass& pass, const Rows& out, Write write) {
  std::array<float, kTileRows<Step> * kPanel> buffer;
  const Rows whole{.data = buffer.data(), .count = out.count, .width = kPanel, .stride = kPanel};
  multiply_rows<Step>(x, pass, whole, Write::kReplace);
  for (std::size_t row = 0; row < out.count; ++row) {
    for (std::size_t column = 0; column < out.width; ++column) {
      out[row][column] = (write == Write::kAdd ? out[row][column] : 0) + whole[row][column];
    }
  }
}

template <typename Step>
void multiply_block(const Operand& x, const Panels& panels, const Rows& out, Write write) {
  const std::size_t words = x.words.width;
  const std::size_t step = hwy::DivCeil(panels.depth * kPanel * sizeof(float),
                                        hwy::DivCeil(out.count, kTileRows<Step>) * words);
  for (std::size_t column = 0; column < out.width; column += kPanel) {
    const Panels panel = panels.from(column);
    Pass pass{panel, reinterpret_cast<const char*>(panel.from(kPanel).words), step};
    if (panels.arithmetic == Arithmetic::kBfloat16InFloat32)
      pass.panel.words = widened(panel, kPanel);
    const Rows strip = out.columns(column, std::min(kPanel, out.width - column));
    for (std::size_t row = 0; row < out.count;
         row += kTileRows<Step>, pass.upcoming += step * words) {
      const std::size_t count = std::min(kTileRows<Step>, out.count - row);
      if (strip.width == kPanel) {
        multiply_rows<Step>(x.rows(row, count), pass, strip.rows(row, count), write);
      } else {
        multiply_last_columns<Step>(x.rows(row, count), pass, strip.rows(row, count), write);
      }
    }
  }
}

void multiply(const Operand& x, const Panels& panels, Rows out, Write write) {
  auto* block = multiply_block<OneFloat>;
  if (panels.arithmetic == Arithmetic::kBfloat16) block = multiply_block<TwoBfloats>;
  if (panels.arithmetic == Arithmetic::kInt8) block = multiply_block<FourBytes>;
  if (panels.arithmetic == Arithmetic::kInt8InPairs) block = multiply_block<TwoBytePairs>;

  const std::size_t most = std::max(kLeastBlockRows, kBlockBytes / (x.words.width * sizeof(float)));
  const std::size_t blocks = std::max<std::size_t>(1, hwy::DivCeil(out.count, most));
  const std::size_t block_rows = hwy::RoundUpTo(hwy::DivCeil(out.count, blocks), 2 * kMostTileRows);
  for (std::size_t row = 0; row < out.count; row += block_rows) {
    const std::size_t count = std::min(block_rows, out.count - row);
    block(x.rows(row, count), panels, out.rows(row, count), write);
  }
}

std::size_t panel_width() { return kPanel; }

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(modernize-avoid-c-arrays)

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(multiply);
HWY_EXPORT(panel_width);

std::size_t panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width)(); }

void multiply(const Operand& x, const Panels& panels, Rows out, Write write) {
  HWY_DYNAMIC_DISPATCH(multiply)(x, panels, out, write);
}

}  // namespace kgprobe
#endif
