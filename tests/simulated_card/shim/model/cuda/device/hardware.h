#pragma once

#include <bit>
#include <cmath>

#include "model/cuda/device/types.h"
#include "simulated_card/threads.h"

// Stands in for the header of this name in src/, which says what each of these does. The layouts of
// the two matrix instructions are those of CUTLASS's traits for them.
#define KGPROBE_UNROLL
#define KGPROBE_KEEP_LOOP
#define KGPROBE_INLINE inline

namespace kgprobe::cuda {

using simulated::Lanes;

inline int thread_index() { return simulated::place.thread; }
inline int block_threads() { return simulated::place.threads; }
inline int block_x() { return simulated::place.block_x; }
inline int block_y() { return simulated::place.block_y; }

template <typename T>
T& shared_memory() {
  static_assert(sizeof(T) <= 48 << 10);
  return *static_cast<T*>(simulated::block_memory(sizeof(T)));
}

inline void sync_block() { simulated::meet_block(); }
inline void sync_warp() {
  simulated::meet_warp([](const Lanes&) {}, nullptr);
}

inline bool any_in_warp(bool own) {
  simulated::meet_warp(
      [](const Lanes& lanes) {
        bool any = false;
        for (void* lane : lanes) any |= *static_cast<bool*>(lane);
        for (void* lane : lanes) *static_cast<bool*>(lane) = any;
      },
      &own);
  return own;
}

inline float shuffle_xor(float own, int mask) {
  struct Operands {
    float given;
    int mask;
    float taken;
  } operands{own, mask, 0};
  simulated::meet_warp(
      [](const Lanes& lanes) {
        for (int lane = 0; lane < kWarp; ++lane) {
          auto& one = *static_cast<Operands*>(lanes[lane]);
          one.taken = static_cast<Operands*>(lanes[lane ^ one.mask])->given;
        }
      },
      &operands);
  return operands.taken;
}

inline unsigned bits_of(float value) { return std::bit_cast<unsigned>(value); }
inline float float_of(unsigned bits) { return std::bit_cast<float>(bits); }
inline float fast_exp(float x) { return std::exp(x); }
inline Words load_read_only(const Words* address) { return *address; }

inline unsigned pack_pair(float low, float high) {
  const auto nearest_even = [](float value) {
    const unsigned bits = bits_of(value);
    return std::isnan(value) ? 0x7FFFU : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
  };
  return nearest_even(low) | (nearest_even(high) << 16U);
}

template <bool kIsTransposed>
Array<unsigned, 4> load_matrices(const Bfloat16* row) {
  struct Operands {
    Words row;  // Copied as Words, so that the sanitizer checks its alignment.
    Array<unsigned, 4> out;
  } operands{*reinterpret_cast<const Words*>(row), {}};
  simulated::meet_warp(
      [](const Lanes& lanes) {
        const auto of = [&](int lane) -> Operands& { return *static_cast<Operands*>(lanes[lane]); };
        for (int lane = 0; lane < kWarp; ++lane) {
          const int g = lane / 4;
          const int t = lane % 4;
          for (int matrix = 0; matrix < 4; ++matrix) {
            const auto down_column = [&](int r) {
              return (of((8 * matrix) + r).row[g / 2] >> (g % 2 * 16)) & 0xFFFFU;
            };
            of(lane).out[matrix] = kIsTransposed
                                       ? down_column(2 * t) | (down_column((2 * t) + 1) << 16U)
                                       : of((8 * matrix) + g).row[t];
          }
        }
      },
      &operands);
  return operands.out;
}

inline void multiply_add(const Array<unsigned, 4>& a, unsigned b_low, unsigned b_high,
                         Array<float, 4>& sum) {
  struct Operands {
    Array<unsigned, 4> a;
    Array<unsigned, 2> b;
    Array<float, 4>* sum;
  } operands{a, {{b_low, b_high}}, &sum};
  simulated::meet_warp(
      [](const Lanes& lanes) {
        Array<Array<float, 16>, 16> left;
        Array<Array<float, 8>, 16> right;
        for (int lane = 0; lane < kWarp; ++lane) {
          const auto& one = *static_cast<Operands*>(lanes[lane]);
          for (int i = 0; i < 4; ++i) {
            float* pair = &left[(lane / 4) + (i % 2 * 8)][(lane % 4 * 2) + (i / 2 * 8)];
            pair[0] = float_of(one.a[i] << 16U);
            pair[1] = float_of(one.a[i] & 0xFFFF0000U);
          }
          for (int i = 0; i < 2; ++i) {
            right[(lane % 4 * 2) + (i * 8)][lane / 4] = float_of(one.b[i] << 16U);
            right[(lane % 4 * 2) + (i * 8) + 1][lane / 4] = float_of(one.b[i] & 0xFFFF0000U);
          }
        }
        for (int row = 0; row < 16; ++row) {
          using Row = float __attribute__((vector_size(32)));
          Row product{};
          for (int k = 0; k < 16; ++k) {
            Row terms;
            __builtin_memcpy(&terms, &right[k], sizeof terms);
            product += left[row][k] * terms;
          }
          for (int column = 0; column < 8; ++column) {
            const auto& one = *static_cast<Operands*>(lanes[(row % 8 * 4) + (column / 2)]);
            (*one.sum)[(row / 8 * 2) + (column % 2)] += product[column];
          }
        }
      },
      &operands);
}

}  // namespace kgprobe::cuda
