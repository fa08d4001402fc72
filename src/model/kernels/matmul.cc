#include "model/kernels/matmul.h"

#include <algorithm>

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/matmul.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

// A tile's sums, one panel row and one broadcast fill the registers: 16 of them, or 32.
constexpr std::size_t kTileRows = 6;
constexpr std::size_t kTileVectors = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES >= 64 ? 4 : 2;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());
constexpr std::size_t kPanel = kTileVectors * kLanes;

using PanelRow = std::array<hn::Vec<Floats>, kTileVectors>;

// The rows of x in one block stay in L2 while all the panels pass over them.
constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
constexpr std::size_t kLeastBlockRows = 96;

// While the tiles pass over one panel, each asks for its share of the next, a little with every
// input. Otherwise the first tile of each panel would wait for main memory.
struct Panel {
  const float* weights = nullptr;
  const char* upcoming = nullptr;
  std::size_t upcoming_step = 0;
};

template <std::size_t kRows>
HWY_NOINLINE void multiply_tile(const Rows& x, const Panel& source, const Rows& out, Write write) {
  const Floats d;
  std::array<PanelRow, kRows> sums;
  HWY_UNROLL(6)
  for (std::size_t row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) {
      sums[row][v] = hn::Zero(d);
      __builtin_prefetch(out.data + (row * out.stride) + (v * kLanes), 1, 2);
    }
  }

  const float* HWY_RESTRICT input = x.data;
  const std::size_t stride = x.stride;
  const float* HWY_RESTRICT panel = source.weights;
  const char* upcoming = source.upcoming;
  const std::size_t step = source.upcoming_step;
  HWY_UNROLL(4)
  for (std::size_t left = x.width; left > 0; --left, ++input, panel += kPanel, upcoming += step) {
    __builtin_prefetch(upcoming, 0, 2);  // Into L2.
    PanelRow weights;
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) weights[v] = hn::LoadU(d, panel + (v * kLanes));
    HWY_UNROLL(6)
    for (std::size_t row = 0; row < kRows; ++row) {
      const auto value = hn::Set(d, input[row * stride]);
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < kTileVectors; ++v) {
        sums[row][v] = hn::MulAdd(value, weights[v], sums[row][v]);
      }
    }
  }

  HWY_UNROLL(6)
  for (std::size_t row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < kTileVectors; ++v) {
      float* target = out.data + (row * out.stride) + (v * kLanes);
      const auto before = write == Write::kAdd ? hn::LoadU(d, target) : hn::Zero(d);
      hn::StoreU(hn::Add(before, sums[row][v]), d, target);
    }
  }
}

// `out` has room for a whole panel.
template <std::size_t kRows = kTileRows>
void multiply_rows(const Rows& x, const Panel& panel, const Rows& out, Write write) {
  if (x.count == kRows) {
    multiply_tile<kRows>(x, panel, out, write);
  } else if constexpr (kRows > 1) {
    multiply_rows<kRows - 1>(x, panel, out, write);
  }
}

void multiply_last_columns(const Rows& x, const Panel& panel, const Rows& out, Write write) {
  std::array<float, kTileRows * kPanel> buffer;
  const Rows whole{.data = buffer.data(), .count = x.count, .width = kPanel, .stride = kPanel};
  multiply_rows(x, panel, whole, Write::kReplace);
  for (std::size_t row = 0; row < x.count; ++row) {
    for (std::size_t column = 0; column < out.width; ++column) {
      out[row][column] = (write == Write::kAdd ? out[row][column] : 0) + whole[row][column];
    }
  }
}

void multiply_block(const Rows& x, const float* packed, const Rows& out, Write write) {
  const std::size_t step = hwy::DivCeil(kPanel * sizeof(float), hwy::DivCeil(x.count, kTileRows));
  for (std::size_t column = 0; column < out.width; column += kPanel) {
    const float* weights = packed + (column * x.width);
    Panel panel{weights, reinterpret_cast<const char*>(weights + (kPanel * x.width)), step};
    const Rows strip = out.columns(column, std::min(kPanel, out.width - column));
    for (std::size_t row = 0; row < x.count; row += kTileRows, panel.upcoming += step * x.width) {
      const std::size_t count = std::min(kTileRows, x.count - row);
      if (strip.width == kPanel) {
        multiply_rows(x.rows(row, count), panel, strip.rows(row, count), write);
      } else {
        multiply_last_columns(x.rows(row, count), panel, strip.rows(row, count), write);
      }
    }
  }
}

void multiply(Rows x, const float* packed, Rows out, Write write) {
  const std::size_t most = std::max(kLeastBlockRows, kBlockBytes / (x.width * sizeof(float)));
  const std::size_t blocks = std::max<std::size_t>(1, hwy::DivCeil(x.count, most));
  const std::size_t block_rows = hwy::RoundUpTo(hwy::DivCeil(x.count, blocks), kTileRows);
  for (std::size_t row = 0; row < x.count; row += block_rows) {
    const std::size_t count = std::min(block_rows, x.count - row);
    multiply_block(x.rows(row, count), packed, out.rows(row, count), write);
  }
}

void pack_by_output(Rows weights, float* packed) {
  for (std::size_t first = 0; first < weights.count; first += kPanel) {
    const std::size_t outputs = std::min(kPanel, weights.count - first);
    const float* source = weights[first].data();
    if (outputs < kPanel) std::fill_n(packed, weights.width * kPanel, 0.0F);
    for (std::size_t input = 0; input < weights.width; ++input, packed += kPanel) {
      for (std::size_t i = 0; i < outputs; ++i) packed[i] = source[(i * weights.stride) + input];
    }
  }
}

void pack_by_input(Rows weights, float* packed) {
  const Floats d;
  for (std::size_t first = 0; first < weights.width; first += kPanel) {
    for (std::size_t input = 0; input < weights.count; ++input) {
      for (std::size_t at = first; at < first + kPanel; at += kLanes, packed += kLanes) {
        const std::size_t start = std::min(at, weights.width);
        hn::StoreU(hn::LoadN(d, weights[input].data() + start, weights.width - start), d, packed);
      }
    }
  }
}

std::size_t panel_width() { return kPanel; }

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(multiply);
HWY_EXPORT(pack_by_input);
HWY_EXPORT(pack_by_output);
HWY_EXPORT(panel_width);

std::size_t panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width)(); }

std::size_t packed_size(std::size_t outputs, std::size_t inputs) {
  return hwy::RoundUpTo(outputs, panel_width()) * inputs;
}

void pack_by_output(Rows weights, float* packed) {
  HWY_DYNAMIC_DISPATCH(pack_by_output)(weights, packed);
}

void pack_by_input(Rows weights, float* packed) {
  HWY_DYNAMIC_DISPATCH(pack_by_input)(weights, packed);
}

void multiply(Rows x, const float* packed, Rows out, Write write) {
  HWY_DYNAMIC_DISPATCH(multiply)(x, packed, out, write);
}

}  // namespace kgprobe
#endif
