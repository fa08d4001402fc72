#pragma once

#include "model/cuda/device/numbers.h"

// Attention's two products, for one warp's 16 queries and one step's keys. Results are 16 by 8
// fragments, laid out as `multiply_add` lays out its sum: lane 4g + t has columns 2t and 2t + 1 of
// row g, and then of row g + 8.
namespace kgprobe::cuda {

constexpr int kWarpQueries = 16;

template <int kColumns>
using Fragments = Array<Array<float, 4>, kColumns / 8>;

/// A step's keys or values, with zeros beyond the head's width and the last key.
template <typename T, int kWidth>
struct alignas(16) HeadRows {
  /// As many as keep a block within the 48 KB of shared memory that every card grants.
  static constexpr int kCount = sizeof(T) * kWidth > 512 ? 16 : 32;

  /// The padding spreads a column over the memory's banks.
  Array<Array<T, kWidth + (sizeof(Words) / sizeof(T))>, kCount> rows;
};

template <typename T, int kWidth>
class TileProducts;

/// On the tensor cores.
template <int kWidth>
class TileProducts<Bfloat16, kWidth> {
 public:
  using Rows = HeadRows<Bfloat16, kWidth>;
  struct Scratch {};

  /// `heads` are the lane's two queries.
  KGPROBE_INLINE TileProducts(const Array<const Bfloat16*, 2>& heads, const AttendArguments& given)
      : lane_(thread_index() % kWarp) {
    KGPROBE_UNROLL
    for (int part = 0; part < kWidth / 16; ++part) {
      KGPROBE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int column = (16 * part) + (i / 2 * 8) + (lane_ % 4 * 2);
        queries_[part][i] =
            load_pair(heads[i % 2] + column, given.head_width - column, given.is_aligned);
      }
    }
  }

  KGPROBE_INLINE void add_scores(const Rows& keys, Fragments<Rows::kCount>& scores) const {
    KGPROBE_UNROLL
    for (int part = 0; part < kWidth / 16; part += 2) {
      KGPROBE_UNROLL
      for (int j = 0; j < Rows::kCount / 8; ++j) {
        const Array<unsigned, 4> b =
            load_matrices<false>(&keys.rows[(8 * j) + (lane_ % 8)][(16 * part) + (lane_ / 8 * 8)]);
        multiply_add(queries_[part], b[0], b[1], scores[j]);
        multiply_add(queries_[part + 1], b[2], b[3], scores[j]);
      }
    }
  }

  KGPROBE_INLINE void add_values(const Fragments<Rows::kCount>& weights, const Rows& values,
                                 Scratch& /*scratch*/, Fragments<kWidth>& sums) const {
    KGPROBE_UNROLL
    for (int j = 0; j < Rows::kCount / 8; j += 2) {
      const Array<unsigned, 4> a = {{pack_pair(weights[j][0], weights[j][1]),
                                     pack_pair(weights[j][2], weights[j][3]),
                                     pack_pair(weights[j + 1][0], weights[j + 1][1]),
                                     pack_pair(weights[j + 1][2], weights[j + 1][3])}};
      KGPROBE_UNROLL
      for (int part = 0; part < kWidth / 8; part += 2) {
        const Array<unsigned, 4> b = load_matrices<true>(
            &values.rows[(8 * j) + (lane_ % 16)][(8 * part) + (lane_ / 16 * 8)]);
        multiply_add(a, b[0], b[1], sums[part]);
        multiply_add(a, b[2], b[3], sums[part + 1]);
      }
    }
  }

 private:
  static KGPROBE_INLINE unsigned load_pair(const Bfloat16* start, int count, bool is_aligned) {
    if (count <= 0) return 0;
    if (is_aligned) return *reinterpret_cast<const unsigned*>(start);
    return start[0].bits | (count > 1 ? unsigned{start[1].bits} << 16U : 0);
  }

  int lane_;
  Array<Array<unsigned, 4>, kWidth / 16> queries_;
};

/// On the ordinary cores, since the tensor cores would round the inputs.
template <int kWidth>
class TileProducts<Float32, kWidth> {
 public:
  using Rows = HeadRows<Float32, kWidth>;
  using Scratch = Array<Array<float, Rows::kCount + 1>, kWarpQueries>;

  KGPROBE_INLINE TileProducts(const Array<const float*, 2>& heads, const AttendArguments& given)
      : lane_(thread_index() % kWarp), head_width_(given.head_width), heads_(heads) {}

  KGPROBE_INLINE void add_scores(const Rows& keys, Fragments<Rows::kCount>& scores) const {
    for (int column = 0; column < head_width_; column += kChunk) {
      const Chunk upper = load_chunk(heads_[0] + column, head_width_ - column);
      const Chunk lower = load_chunk(heads_[1] + column, head_width_ - column);
      KGPROBE_UNROLL
      for (int own = 0; own < Rows::kCount / 4; ++own) {
        const auto& key = keys.rows[(own / 2 * 8) + (lane_ % 4 * 2) + (own % 2)];
        KGPROBE_UNROLL
        for (int i = 0; i < kChunk; ++i) {
          scores[own / 2][own % 2] += upper[i] * key[column + i];
          scores[own / 2][(own % 2) + 2] += lower[i] * key[column + i];
        }
      }
    }
  }

  KGPROBE_INLINE void add_values(const Fragments<Rows::kCount>& weights, const Rows& values,
                                 Scratch& scratch, Fragments<kWidth>& sums) const {
    // A lane needs its rows' weights for every key, and has those of a quarter.
    const int row = lane_ / 4;
    const int pair = lane_ % 4 * 2;
    KGPROBE_UNROLL
    for (int j = 0; j < Rows::kCount / 8; ++j) {
      KGPROBE_UNROLL
      for (int i = 0; i < 4; ++i)
        scratch[row + (i / 2 * 8)][(8 * j) + pair + (i % 2)] = weights[j][i];
    }
    sync_warp();
    KGPROBE_KEEP_LOOP
    for (int key = 0; key < Rows::kCount; ++key) {
      const Array<float, 2> weight = {{scratch[row][key], scratch[row + 8][key]}};
      KGPROBE_UNROLL
      for (int part = 0; part < kWidth / 8; ++part) {
        KGPROBE_UNROLL
        for (int i = 0; i < 4; ++i)
          sums[part][i] += weight[i / 2] * values.rows[key][(8 * part) + pair + (i % 2)];
      }
    }
  }

 private:
  int lane_;
  int head_width_;
  Array<const float*, 2> heads_;
};

}  // namespace kgprobe::cuda
