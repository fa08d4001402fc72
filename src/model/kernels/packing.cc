// Four lanes are enough to keep up with the memory, and every processor has them.
#include <hwy/highway.h>

#include <algorithm>

#include "model/kernels/matmul.h"

namespace kgprobe {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kSquare = 4;

void transpose_square(const float* from, std::size_t from_stride, float* to,
                      std::size_t to_stride) {
  const hn::FixedTag<float, kSquare> d;
  const auto row = [&](std::size_t index) { return hn::LoadU(d, from + (index * from_stride)); };
  const auto low_even = hn::InterleaveLower(d, row(0), row(2));
  const auto low_odd = hn::InterleaveLower(d, row(1), row(3));
  const auto high_even = hn::InterleaveUpper(d, row(0), row(2));
  const auto high_odd = hn::InterleaveUpper(d, row(1), row(3));
  hn::StoreU(hn::InterleaveLower(d, low_even, low_odd), d, to);
  hn::StoreU(hn::InterleaveUpper(d, low_even, low_odd), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, high_even, high_odd), d, to + (2 * to_stride));
  hn::StoreU(hn::InterleaveUpper(d, high_even, high_odd), d, to + (3 * to_stride));
}

}  // namespace

void transpose(Rows from, float* to, std::size_t to_stride) {
  const std::size_t rows = from.count / kSquare * kSquare;
  const std::size_t columns = from.width / kSquare * kSquare;
  for (std::size_t column = 0; column < columns; column += kSquare) {
    for (std::size_t row = 0; row < rows; row += kSquare) {
      transpose_square(&from[row][column], from.stride, to + (column * to_stride) + row, to_stride);
    }
  }
  for (std::size_t row = 0; row < from.count; ++row) {
    for (std::size_t column = row < rows ? columns : 0; column < from.width; ++column) {
      to[(column * to_stride) + row] = from[row][column];
    }
  }
}

std::size_t packed_size(std::size_t outputs, std::size_t depth) {
  return hwy::RoundUpTo(outputs, panel_width()) * depth;
}

void pack_by_output(Rows weights, float* packed) {
  const std::size_t panel = panel_width();
  for (std::size_t first = 0; first < weights.count; first += panel) {
    const std::size_t outputs = std::min(panel, weights.count - first);
    float* words = packed + (first * weights.width);
    if (outputs < panel) std::fill_n(words, weights.width * panel, 0.0F);
    transpose(weights.rows(first, outputs), words, panel);
  }
}

void pack_by_input(Rows weights, float* packed) {
  const std::size_t panel = panel_width();
  for (std::size_t first = 0; first < weights.width; first += panel) {
    const std::size_t outputs = std::min(panel, weights.width - first);
    if (outputs < panel) std::fill_n(packed, weights.count * panel, 0.0F);
    for (std::size_t input = 0; input < weights.count; ++input, packed += panel) {
      std::copy_n(&weights[input][first], outputs, packed);
    }
  }
}

}  // namespace kgprobe
