#pragma once

#include <random>

#include "model/kernels/rows.h"

namespace kgprobe {

/// Normally distributed numbers in rows that, like a slice of columns, start off a cache line and
/// have other numbers between them.
class RandomRows {
 public:
  RandomRows(std::size_t count, std::size_t width, unsigned seed, float spread = 1)
      : values_((count * (width + 3)) + 1), count_(count), width_(width) {
    std::mt19937 engine(seed);
    std::normal_distribution<float> normal(0, spread);
    for (float& value : values_) value = normal(engine);
  }

  Rows rows() { return {values_.data() + 1, count_, width_, width_ + 3}; }
  std::span<float> operator[](std::size_t row) { return rows()[row]; }
  /// With the numbers between the rows.
  const std::vector<float>& all() const { return values_; }

 private:
  std::vector<float> values_;
  std::size_t count_;
  std::size_t width_;
};

}  // namespace kgprobe
