#include "model/kernels/matmul.h"

#include <algorithm>

#include "model/kernels/quantisation.h"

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

// Sums wrap around, and are right again by the end of their group; see kGroupWords.
struct TwoBytePairs {
  using Sums = hn::Repartition<std::int16_t, Floats>;
  static HWY_INLINE hn::Vec<Sums> add(Words x, Words weights, hn::Vec<Sums> sum) {
    return hn::Add(
        sum, hn::SatWidenMulPairwiseAdd(Sums(), as<std::uint8_t>(x), as<std::int8_t>(weights)));
  }
};

struct FourBytes {
  using Sums = Integers;
  static HWY_INLINE hn::Vec<Sums> add(Words x, Words weights, hn::Vec<Sums> sum) {
    return hn::SumOfMulQuadAccumulate(Sums(), as<std::uint8_t>(x), as<std::int8_t>(weights), sum);
  }
};

// While the tiles pass over one panel, each asks for its share of the next, a little with every
// word. Otherwise the first tile of each panel would wait for main memory.
struct Pass {
  Panels panel;
  const char* upcoming = nullptr;
  std::size_t upcoming_step = 0;
};

template <std::size_t kRows, std::size_t kVectors, typename Visit>
HWY_INLINE void for_each_place(const Visit& visit) {
  HWY_UNROLL(6)
  for (std::size_t row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kVectors; ++v) visit(row, v);
  }
}

template <typename Step, std::size_t kRows, std::size_t kVectors>
HWY_INLINE void accumulate(const Rows& x, const float* HWY_RESTRICT words, const char* upcoming,
                           std::size_t upcoming_step,
                           hn::Vec<typename Step::Sums> (&sums)[kRows][kVectors]) {
  // A wide panel comes from L2 faster than the processor fetches it unasked.
  constexpr bool kAsksAhead = kLanes >= kLineFloats && std::is_same_v<Step, OneFloat>;
  const Floats d;
  const float* HWY_RESTRICT input = x.data;
  const std::size_t stride = x.stride;
  HWY_UNROLL(4)
  for (std::size_t left = x.width; left > 0;
       --left, ++input, words += kPanel, upcoming += upcoming_step) {
    __builtin_prefetch(upcoming, 0, 2);  // Into L2.
    Words weights[kVectors];
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kVectors; ++v) {
      weights[v] = hn::LoadU(d, words + (v * kLanes));
      if constexpr (kAsksAhead) __builtin_prefetch(words + (6 * kPanel) + (v * kLanes));
    }
    for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v) HWY_ATTR {
      sums[row][v] = Step::add(hn::Set(d, input[row * stride]), weights[v], sums[row][v]);
    });
  }
}

// The registers hold one group's short sums, so the long ones stay in memory.
template <std::size_t kRows, std::size_t kVectors>
HWY_NOINLINE void accumulate_groups(const Rows& x, const Pass& pass,
                                    hn::Vec<Integers> (&sums)[kRows][kVectors]) {
  using Shorts = TwoBytePairs::Sums;
  const Floats d;
  const Rows input = x;
  const float* words = pass.panel.words;
  const char* upcoming = pass.upcoming;
  const std::size_t step = pass.upcoming_step;
  for (std::size_t at = 0; at < input.width; at += kGroupWords, words += kPanel) {
    asm volatile("" ::: "memory");  // Or the compiler would swap both kinds in and out.
    const float* const starts = words;
    hn::Vec<Shorts> halves[kRows][kVectors];
    HWY_UNROLL(8)
    for (std::size_t word = 0; word < kGroupWords; ++word, upcoming += step) {
      __builtin_prefetch(upcoming, 0, 2);
      words += kPanel;
      Words weights[kVectors];
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < kVectors; ++v) weights[v] = hn::LoadU(d, words + (v * kLanes));
      for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v) HWY_ATTR {
        auto& half = halves[row][v];
        if (word == 0) half = as<std::int16_t>(hn::LoadU(d, starts + (v * kLanes)));
        half = TwoBytePairs::add(hn::Set(d, input[row][at + word]), weights[v], half);
        if (word + 1 < kGroupWords) return;
        sums[row][v] =
            hn::Add(sums[row][v], hn::WidenMulPairwiseAdd(Integers(), half, hn::Set(Shorts(), 1)));
      });
    }
  }
}

template <typename Step, std::size_t kRows, std::size_t kVectors>
HWY_INLINE void sum_integers(const Operand& x, const Pass& pass, Words (&totals)[kRows][kVectors]) {
  const Floats d;
  const Integers di;
  const Panels& panel = pass.panel;
  hn::Vec<Integers> sums[kRows][kVectors];
  if constexpr (std::is_same_v<Step, TwoBytePairs>) {
    for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v)
                                        HWY_ATTR { sums[row][v] = hn::Zero(di); });
    accumulate_groups(x.words, pass, sums);
  } else {
    for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v) HWY_ATTR {
      sums[row][v] =
          hn::Mul(hn::LoadU(di, panel.sums + (v * kLanes)), hn::Set(di, -kUnsignedOffset));
    });
    accumulate<Step>(x.words, panel.words, pass.upcoming, pass.upcoming_step, sums);
  }
  for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v) HWY_ATTR {
    const Words scale =
        hn::Mul(hn::Set(d, x.scales[row]), hn::LoadU(d, panel.scales + (v * kLanes)));
    totals[row][v] = hn::Mul(hn::ConvertTo(d, sums[row][v]), scale);
  });
  const auto* next = reinterpret_cast<const char*>(panel.from(kPanel).exact);
  accumulate<OneFloat>(x.exact, panel.exact, next, kPanel * sizeof(float), totals);
}

template <typename Step, std::size_t kRows, std::size_t kVectors>
HWY_NOINLINE void multiply_tile(const Operand& x, const Pass& pass, const Rows& out, Write write) {
  const Floats d;
  // Copies, since a vector store may alias anything, and they would be read again after each.
  const float* const bias = pass.panel.bias;
  const auto place = [corner = out.data, stride = out.stride](std::size_t row, std::size_t v) {
    return corner + (row * stride) + (v * kLanes);
  };
  for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v)
                                      HWY_ATTR { __builtin_prefetch(place(row, v), 1, 2); });

  Words totals[kRows][kVectors];
  if constexpr (std::is_same_v<typename Step::Sums, Floats>) {
    for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v)
                                        HWY_ATTR { totals[row][v] = hn::Zero(d); });
    accumulate<Step>(x.words, pass.panel.words, pass.upcoming, pass.upcoming_step, totals);
  } else {
    sum_integers<Step>(x, pass, totals);
  }

  if (bias != nullptr) {
    for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v) HWY_ATTR {
      totals[row][v] = hn::Add(totals[row][v], hn::LoadU(d, bias + (v * kLanes)));
    });
  }
  for_each_place<kRows, kVectors>([&](std::size_t row, std::size_t v) HWY_ATTR {
    if (write == Write::kAdd) totals[row][v] = hn::Add(hn::LoadU(d, place(row, v)), totals[row][v]);
    hn::StoreU(totals[row][v], d, place(row, v));
  });
}

// `out` is as wide as those vectors.
template <typename Step, std::size_t kVectors, std::size_t kRows = kTileRows>
void multiply_rows(const Operand& x, const Pass& pass, const Rows& out, Write write) {
  if (out.count == kRows) {
    multiply_tile<Step, kRows, kVectors>(x, pass, out, write);
  } else if constexpr (kRows > 1) {
    multiply_rows<Step, kVectors, kRows - 1>(x, pass, out, write);
  }
}

template <typename Step, std::size_t kVectors = kTileVectors - 1>
void multiply_last_columns(const Operand& x, const Pass& pass, const Rows& out, Write write) {
  // Attention's products end in the middle of a panel.
  if constexpr (std::is_same_v<typename Step::Sums, Floats> && kVectors > 0) {
    if (out.width == kVectors * kLanes) return multiply_rows<Step, kVectors>(x, pass, out, write);
    return multiply_last_columns<Step, kVectors - 1>(x, pass, out, write);
  }
  std::array<float, kTileRows * kPanel> buffer;
  const Rows whole{.data = buffer.data(), .count = out.count, .width = kPanel, .stride = kPanel};
  multiply_rows<Step, kTileVectors>(x, pass, whole, Write::kReplace);
  for (std::size_t row = 0; row < out.count; ++row) {
    for (std::size_t column = 0; column < out.width; ++column) {
      out[row][column] = (write == Write::kAdd ? out[row][column] : 0) + whole[row][column];
    }
  }
}

// Asks for an equal share of the wanted rows before each tile.
class Lookahead {
 public:
  Lookahead(WantedNext wanted, std::size_t tiles) : wanted_(wanted) {
    for (const Rows& rows : wanted) share_ = std::max(share_, hwy::DivCeil(rows.count, tiles));
  }

  void before_tile() {
    for (const std::size_t end = row_ + share_; row_ < end; ++row_) {
      for (const Rows& rows : wanted_) prefetch(rows, row_);
    }
  }

 private:
  WantedNext wanted_;
  std::size_t share_ = 0;
  std::size_t row_ = 0;
};

template <typename Step>
void multiply_block(const Operand& x, const Panels& panels, const Rows& out, Write write,
                    WantedNext wanted) {
  const std::size_t words = x.words.width;
  const std::size_t step = hwy::DivCeil(panels.depth * kPanel * sizeof(float),
                                        hwy::DivCeil(out.count, kTileRows) * words);
  const std::size_t tiles = hwy::DivCeil(out.count, kTileRows) * hwy::DivCeil(out.width, kPanel);
  Lookahead lookahead(wanted, tiles);
  for (std::size_t column = 0; column < out.width; column += kPanel) {
    const Panels panel = panels.from(column);
    Pass pass{panel, reinterpret_cast<const char*>(panel.from(kPanel).words), step};
    if (panels.arithmetic == Arithmetic::kBfloat16InFloat32)
      pass.panel.words = widened(panel, kPanel);
    const Rows strip = out.columns(column, std::min(kPanel, out.width - column));
    for (std::size_t row = 0; row < out.count; row += kTileRows, pass.upcoming += step * words) {
      lookahead.before_tile();
      const std::size_t count = std::min(kTileRows, out.count - row);
      if (strip.width == kPanel) {
        multiply_rows<Step, kTileVectors>(x.rows(row, count), pass, strip.rows(row, count), write);
      } else {
        multiply_last_columns<Step>(x.rows(row, count), pass, strip.rows(row, count), write);
      }
    }
  }
}

void multiply(const Operand& x, const Panels& panels, Rows out, Write write, WantedNext wanted) {
  auto* block = multiply_block<OneFloat>;
  if (panels.arithmetic == Arithmetic::kBfloat16) block = multiply_block<TwoBfloats>;
  if (panels.arithmetic == Arithmetic::kInt8) block = multiply_block<FourBytes>;
  if (panels.arithmetic == Arithmetic::kInt8InShorts) block = multiply_block<TwoBytePairs>;

  const std::size_t most = std::max(kLeastBlockRows, kBlockBytes / (x.words.width * sizeof(float)));
  const std::size_t block_rows = even_share(out.count, most);
  for (std::size_t row = 0; row < out.count; row += block_rows) {
    const std::size_t count = std::min(block_rows, out.count - row);
    block(x.rows(row, count), panels, out.rows(row, count), write,
          row + count == out.count ? wanted : WantedNext());
  }
}

std::size_t fastest_width(std::size_t outputs) { return hwy::RoundUpTo(outputs, kLanes); }
std::size_t panel_width() { return kPanel; }

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(modernize-avoid-c-arrays)

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(fastest_width);
HWY_EXPORT(multiply);
HWY_EXPORT(panel_width);

std::size_t panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width)(); }

std::size_t fastest_width(std::size_t outputs) {
  return HWY_DYNAMIC_DISPATCH(fastest_width)(outputs);
}

void multiply(const Operand& x, const Panels& panels, Rows out, Write write, WantedNext wanted) {
  HWY_DYNAMIC_DISPATCH(multiply)(x, panels, out, write, wanted);
}

}  // namespace kgprobe
#endif
