#pragma once

#include "model/cuda/device/arguments.h"

namespace kgprobe::cuda {

using Float32 = float;

struct Bfloat16 {
  unsigned short bits;
};

template <typename T, int kSize>
struct Array {
  T items[kSize];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array.

  constexpr T& operator[](int index) { return items[index]; }
  constexpr const T& operator[](int index) const { return items[index]; }
};

/// The most that one instruction loads or stores.
struct alignas(16) Words : Array<unsigned, 4> {};

}  // namespace kgprobe::cuda
