#pragma once

#include "model/cuda/device/types.h"

// All that the kernels ask of a GPU. The simulated card has its own header of this name, and
// compiles the rest of the folder unchanged.
#define KGPROBE_UNROLL _Pragma("unroll")
#define KGPROBE_KEEP_LOOP _Pragma("unroll 1")
#define KGPROBE_INLINE __forceinline__

namespace kgprobe::cuda {

KGPROBE_INLINE int thread_index() { return threadIdx.x; }
KGPROBE_INLINE int block_threads() { return blockDim.x; }
KGPROBE_INLINE int block_x() { return blockIdx.x; }
KGPROBE_INLINE int block_y() { return blockIdx.y; }

/// A kernel has one such object.
template <typename T>
KGPROBE_INLINE T& shared_memory() {
  __shared__ T memory;
  return memory;
}

KGPROBE_INLINE void sync_block() { __syncthreads(); }

// Every thread of the warp must make each of these calls.
KGPROBE_INLINE void sync_warp() { __syncwarp(); }
KGPROBE_INLINE bool any_in_warp(bool own) { return __any_sync(~0U, own) != 0; }
KGPROBE_INLINE float shuffle_xor(float own, int lanes) { return __shfl_xor_sync(~0U, own, lanes); }

KGPROBE_INLINE unsigned bits_of(float value) { return __float_as_uint(value); }
KGPROBE_INLINE float float_of(unsigned bits) { return __uint_as_float(bits); }
KGPROBE_INLINE float fast_exp(float x) { return __expf(x); }

/// From global memory that the kernel never writes, so that loads may overtake its stores.
KGPROBE_INLINE Words load_read_only(const Words* address) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(address));
  return {{{words.x, words.y, words.z, words.w}}};
}

// The rest serves bfloat16 alone, and needs compute capability 8.0.

/// Rounds both to the nearest bfloat16.
KGPROBE_INLINE unsigned pack_pair(float low, float high) {
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

/// Four 8 by 8 matrices from shared memory. Lane 8i + r names row r of matrix i. Lane 4g + t gets
/// columns 2t and 2t + 1 of each one's row g, or transposed, rows 2t and 2t + 1 of its column g.
template <bool kIsTransposed>
KGPROBE_INLINE Array<unsigned, 4> load_matrices(const Bfloat16* row) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(row));
  Array<unsigned, 4> out;
  if constexpr (kIsTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
                 : "r"(address)
                 : "memory");
  }
  return out;
}

/// sum [16, 8] += a [16, 16] times b [16, 8], on the tensor cores. Lane 4g + t holds the pairs that
/// start at these places. Of a: (g, 2t), (g + 8, 2t), (g, 2t + 8), (g + 8, 2t + 8). Of b, down a
/// column: (2t, g), (2t + 8, g). Of sum: (g, 2t), (g + 8, 2t).
KGPROBE_INLINE void multiply_add(const Array<unsigned, 4>& a, unsigned b_low, unsigned b_high,
                                 Array<float, 4>& sum) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high));
}

}  // namespace kgprobe::cuda
