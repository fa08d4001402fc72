#pragma once

#include <hwy/aligned_allocator.h>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace kgprobe {

/// A row-major block of floats that someone else owns.
struct Rows {
  float* data = nullptr;
  std::size_t count = 0;
  std::size_t width = 0;
  std::size_t stride = 0;

  std::span<float> operator[](std::size_t row) const { return {data + (row * stride), width}; }

  Rows rows(std::size_t first, std::size_t size) const {
    return {.data = data + (first * stride), .count = size, .width = width, .stride = stride};
  }

  Rows columns(std::size_t first, std::size_t size) const {
    return {.data = data + first, .count = count, .width = size, .stride = stride};
  }
};

constexpr std::size_t kLineFloats = 16;

/// Asks for a row that is no longer in L2, a little before it is used; does nothing past the last.
inline void prefetch(const Rows& rows, std::size_t row) {
  if (row >= rows.count) return;
  for (std::size_t at = 0; at < rows.width; at += kLineFloats)
    __builtin_prefetch(&rows[row][at], 0, 2);
}

/// An odd number of cache lines, which spreads a column over the cache's sets.
constexpr std::size_t padded_stride(std::size_t width) {
  return (((width + kLineFloats - 1) / kLineFloats) | 1U) * kLineFloats;
}

/// A vector load that straddles two cache lines takes twice as long.
using AlignedFloats = hwy::AlignedVector<float>;

/// Memory that grows to the largest block asked of it, and is then used again.
class Scratch {
 public:
  /// Starts on a cache line. Overwrites the block handed out before.
  float* floats(std::size_t count) {
    if (lines_.size() * kLineFloats < count) lines_.resize((count / kLineFloats) + 1);
    return reinterpret_cast<float*>(lines_.data());
  }

  Rows rows(std::size_t count, std::size_t width) {
    const std::size_t stride = padded_stride(width);
    return {.data = floats(count * stride), .count = count, .width = width, .stride = stride};
  }

 private:
  struct alignas(kLineFloats * sizeof(float)) CacheLine {
    std::array<float, kLineFloats> values;
  };

  std::vector<CacheLine> lines_;
};

}  // namespace kgprobe
