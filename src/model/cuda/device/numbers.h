#pragma once

#include "model/cuda/device/hardware.h"

// Moves numbers between memory, in either type, and registers, in float32.
namespace kgprobe::cuda {

template <typename T>
constexpr bool kIsFloat = sizeof(T) == sizeof(float);

/// Below any score, yet finite, so that subtracting it from minus infinity gives no NaN.
constexpr float kLowest = -3e38F;

KGPROBE_INLINE float minus_infinity() { return float_of(0xFF800000U); }

KGPROBE_INLINE float widened(float value) { return value; }
KGPROBE_INLINE float widened(Bfloat16 value) { return float_of(unsigned{value.bits} << 16U); }

template <typename T>
KGPROBE_INLINE T rounded(float value) {
  if constexpr (kIsFloat<T>) {
    return value;
  } else {
    return {static_cast<unsigned short>(pack_pair(value, 0))};
  }
}

KGPROBE_INLINE float soft_capped(float value, float cap) {
  return cap == 0 ? value : cap * tanhf(value / cap);
}

using Chunk = Array<float, kChunk>;

KGPROBE_INLINE bool is_whole_chunk(const void* start, int count) {
  return count >= kChunk && reinterpret_cast<Address>(start) % sizeof(Words) == 0;
}

/// Only the first `count` exist, which may be none. The rest read as 0.
template <typename T>
KGPROBE_INLINE Chunk load_chunk(const T* start, int count) {
  Chunk chunk;
  if (!is_whole_chunk(start, count)) {
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) chunk[i] = i < count ? widened(start[i]) : 0;
    return chunk;
  }
  const Words first = reinterpret_cast<const Words*>(start)[0];
  if constexpr (kIsFloat<T>) {
    const Words second = reinterpret_cast<const Words*>(start)[1];
    KGPROBE_UNROLL
    for (int i = 0; i < 4; ++i) {
      chunk[i] = float_of(first[i]);
      chunk[i + 4] = float_of(second[i]);
    }
  } else {
    KGPROBE_UNROLL
    for (int i = 0; i < 4; ++i) {
      chunk[2 * i] = float_of(first[i] << 16U);
      chunk[(2 * i) + 1] = float_of(first[i] & 0xFFFF0000U);
    }
  }
  return chunk;
}

template <typename T>
KGPROBE_INLINE void store_chunk(const Chunk& chunk, T* start, int count) {
  if (!is_whole_chunk(start, count)) {
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) {
      if (i < count) start[i] = rounded<T>(chunk[i]);
    }
    return;
  }
  Words first;
  if constexpr (kIsFloat<T>) {
    Words second;
    KGPROBE_UNROLL
    for (int i = 0; i < 4; ++i) {
      first[i] = bits_of(chunk[i]);
      second[i] = bits_of(chunk[i + 4]);
    }
    reinterpret_cast<Words*>(start)[1] = second;
  } else {
    KGPROBE_UNROLL
    for (int i = 0; i < 4; ++i) first[i] = pack_pair(chunk[2 * i], chunk[(2 * i) + 1]);
  }
  reinterpret_cast<Words*>(start)[0] = first;
}

/// Over each aligned group of so many lanes.
template <int kLanes>
KGPROBE_INLINE float lanes_sum(float own) {
  KGPROBE_UNROLL
  for (int step = kLanes / 2; step > 0; step /= 2) own += shuffle_xor(own, step);
  return own;
}

template <int kLanes>
KGPROBE_INLINE float lanes_max(float own) {
  KGPROBE_UNROLL
  for (int step = kLanes / 2; step > 0; step /= 2) own = fmaxf(own, shuffle_xor(own, step));
  return own;
}

}  // namespace kgprobe::cuda
