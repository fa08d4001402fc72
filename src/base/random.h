#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace kgprobe {

/// Seeded random numbers that are the same with every standard library: the standard fixes the
/// engine's output, but not that of its distributions.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Uniform from 0 to `bound` - 1.
  std::size_t below(std::uint64_t bound) {
    const std::uint64_t biased_values = -bound % bound;
    std::uint64_t value = engine_();
    while (value < biased_values) value = engine_();
    return value % bound;
  }

  /// From 0 up to, but not, 1.
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace kgprobe
