#pragma once

#include "model/cuda/device/tile_products.h"

// Attention over runs of keys, which are read where they lie. It takes a few keys at each step, and
// keeps a running softmax, so the scores never reach memory.
namespace kgprobe::cuda {

/// One of a step's keys. Past the tile's last, it is all zeros, and no query sees it.
template <typename T>
struct StepKey {
  const T* key;
  const T* value;
  int position;
  int first_query;
  int end_query;
};

/// Finds one thread's key at each step, among the runs laid end to end.
template <typename T>
class KeyWalk {
 public:
  KGPROBE_INLINE explicit KeyWalk(const TileKeys& tile)
      : run_(tile.first_run), index_(thread_index()), left_(tile.count - thread_index()) {}

  KGPROBE_INLINE StepKey<T> next(const AttendArguments& given, int step_size) {
    if (left_ <= 0) return {};
    while (index_ >= given.runs[run_].count) index_ -= given.runs[run_++].count;
    const KeyRun run = given.runs[run_];
    const Offset row = (Offset{run.first.capacity} * 2 * given.layer) + run.first.row + index_;
    const Offset column = Offset{block_y()} * given.head_width;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    const StepKey<T> found{reinterpret_cast<const T*>(given.keys + run.first.block) +
                               (row * given.key_stride) + column,
                           reinterpret_cast<const T*>(given.values + run.first.block) +
                               ((row + run.first.capacity) * given.value_stride) + column,
                           run.position + index_, run.first_query, run.end_query};
    // NOLINTEND(performance-no-int-to-ptr)
    index_ += step_size;
    left_ -= step_size;
    return found;
  }

 private:
  int run_;
  int index_;
  int left_;
};

template <typename T, int kWidth>
struct AttentionMemory {
  using Rows = HeadRows<T, kWidth>;
  using StepKeys = Array<StepKey<T>, Rows::kCount>;

  Rows keys;
  Rows values;
  Array<StepKeys, 2> steps;  ///< This step's and the next one's, in turn.
  Array<typename TileProducts<T, kWidth>::Scratch, AttendArguments::kMaxThreads / kWarp> scratch;

  KGPROBE_INLINE void load_aligned(const StepKeys& step, int head_width) {
    constexpr int kAtOnce = sizeof(Words) / sizeof(T);
    KGPROBE_UNROLL
    for (int first = 0; first < Rows::kCount * kWidth;
         first += AttendArguments::kMaxThreads * kAtOnce) {
      const int row = (first + (thread_index() * kAtOnce)) / kWidth;
      const int column = thread_index() * kAtOnce % kWidth;
      Words key{};
      Words value{};
      if (step[row].key != nullptr && column < head_width) {
        key = load_read_only(reinterpret_cast<const Words*>(step[row].key + column));
        value = load_read_only(reinterpret_cast<const Words*>(step[row].value + column));
      }
      *reinterpret_cast<Words*>(&keys.rows[row][column]) = key;
      *reinterpret_cast<Words*>(&values.rows[row][column]) = value;
    }
  }

  KGPROBE_INLINE void load_singly(const StepKeys& step, int head_width) {
    KGPROBE_KEEP_LOOP
    for (int i = thread_index(); i < Rows::kCount * kWidth; i += AttendArguments::kMaxThreads) {
      const int row = i / kWidth;
      const int column = i % kWidth;
      const bool exists = step[row].key != nullptr && column < head_width;
      keys.rows[row][column] = exists ? step[row].key[column] : T{};
      values.rows[row][column] = exists ? step[row].value[column] : T{};
    }
  }
};

/// One of a lane's two members of the tile, with its running softmax.
struct Query {
  int row = -1;  ///< -1 past the tile's end, which sees no key.
  int head = 0;
  int position = 0;
  float greatest = kLowest;
  float total = 0;  ///< The lane's part of the sum of exp(score - greatest).

  KGPROBE_INLINE Query(const AttendArguments& given, int place) {
    const int member = (block_x() * given.tile_size) + place;
    if (place >= given.tile_size || member / given.heads_per_key >= given.query_rows) return;
    row = member / given.heads_per_key;
    head = (block_y() * given.heads_per_key) + (member % given.heads_per_key);
    position = given.positions[row];
  }

  KGPROBE_INLINE Offset place_in(Offset stride, int head_width) const {
    return row < 0 ? 0 : (row * stride) + (Offset{head} * head_width);
  }

  template <typename T>
  KGPROBE_INLINE bool sees(const StepKey<T>& key, const AttendArguments& given) const {
    const int behind = position - key.position;
    return key.first_query <= row && row < key.end_query && (!given.is_causal || behind >= 0) &&
           (given.window == 0 || behind < given.window);
  }

  KGPROBE_INLINE float bias_for(int key_position, const AttendArguments& given) const {
    const int ahead = key_position - position;
    const int above = ahead < -given.reach ? -given.reach : ahead;
    return given.bias[(head * ((2 * given.reach) + 1)) + given.reach +
                      (above > given.reach ? given.reach : above)];
  }

  /// Turns its scores, at `kFirst` in each fragment, into weights, and rescales its sums to match.
  template <int kFirst, int kKeyParts, int kParts>
  KGPROBE_INLINE void weigh(Array<Array<float, 4>, kKeyParts>& scores,
                            Array<Array<float, 4>, kParts>& sums) {
    const float before = greatest;
    KGPROBE_UNROLL
    for (int j = 0; j < kKeyParts; ++j)
      greatest = fmaxf(greatest, fmaxf(scores[j][kFirst], scores[j][kFirst + 1]));
    greatest = lanes_max<4>(greatest);
    const float shrink = fast_exp(before - greatest);
    total *= shrink;
    KGPROBE_UNROLL
    for (int i = kFirst; i < kFirst + 2; ++i) {
      KGPROBE_UNROLL
      for (int part = 0; part < kParts; ++part) sums[part][i] *= shrink;
      KGPROBE_UNROLL
      for (int j = 0; j < kKeyParts; ++j) {
        scores[j][i] = fast_exp(scores[j][i] - greatest);
        total += scores[j][i];
      }
    }
  }

  template <typename T, int kFirst, int kParts>
  KGPROBE_INLINE void write(const Array<Array<float, 4>, kParts>& sums,
                            const AttendArguments& given) const {
    const float scale = 1 / lanes_sum<4>(total);
    if (row < 0) return;
    T* const out = static_cast<T*>(given.out) + place_in(given.out_stride, given.head_width);
    KGPROBE_UNROLL
    for (int part = 0; part < kParts; ++part) {
      const int column = (8 * part) + (thread_index() % 4 * 2);
      if (column >= given.head_width) continue;
      const float first = sums[part][kFirst] * scale;
      const float second = sums[part][kFirst + 1] * scale;
      if constexpr (!kIsFloat<T>) {
        if (given.is_aligned) {
          *reinterpret_cast<unsigned*>(out + column) = pack_pair(first, second);
          continue;
        }
      }
      out[column] = rounded<T>(first);
      if (column + 1 < given.head_width) out[column + 1] = rounded<T>(second);
    }
  }
};

/// Caps the scores, adds the position bias, and hides the keys that their query does not see.
template <typename T, int kKeys>
KGPROBE_INLINE void adjust_scores(const Array<StepKey<T>, kKeys>& step,
                                  const Array<Query, 2>& queries, const AttendArguments& given,
                                  Fragments<kKeys>& scores) {
  if (given.score_cap != 0) {
    KGPROBE_UNROLL
    for (int i = 0; i < kKeys / 2; ++i)
      scores[i / 4][i % 4] = soft_capped(scores[i / 4][i % 4], given.score_cap);
  }
  KGPROBE_UNROLL
  for (int j = 0; j < kKeys / 8; ++j) {
    KGPROBE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const StepKey<T>& key = step[(8 * j) + (thread_index() % 4 * 2) + (i % 2)];
      const Query& query = queries[i / 2];
      if (given.bias != nullptr) scores[j][i] += query.bias_for(key.position, given);
      if (!query.sees(key, given)) scores[j][i] = minus_infinity();
    }
  }
}

template <typename T, int kWidth>
KGPROBE_INLINE void run(const AttendArguments& given) {
  constexpr int kKeys = HeadRows<T, kWidth>::kCount;
  auto& memory = shared_memory<AttentionMemory<T, kWidth>>();
  const int warp = thread_index() / kWarp;
  const int lane = thread_index() % kWarp;
  const int warp_start = warp * kWarpQueries;
  Array<Query, 2> queries = {
      {Query(given, warp_start + (lane / 4)), Query(given, warp_start + (lane / 4) + 8)}};
  const T* const heads = static_cast<const T*>(given.queries);
  const TileProducts<T, kWidth> products(
      {{heads + queries[0].place_in(given.query_stride, given.head_width),
        heads + queries[1].place_in(given.query_stride, given.head_width)}},
      given);
  const int first_member = (block_x() * given.tile_size) + warp_start;
  const int first_row = first_member / given.heads_per_key;
  const int last_row = (first_member + kWarpQueries - 1) / given.heads_per_key;

  const TileKeys tile = given.tiles[block_x()];
  KeyWalk<T> walk(tile);
  if (thread_index() < kKeys) memory.steps[0][thread_index()] = walk.next(given, kKeys);
  Fragments<kWidth> sums{};
  for (int number = 0; number * kKeys < tile.count; ++number) {
    const auto& step = memory.steps[number % 2];
    sync_block();
    if (given.is_aligned) {
      memory.load_aligned(step, given.head_width);
    } else {
      memory.load_singly(step, given.head_width);
    }
    if (thread_index() < kKeys)
      memory.steps[(number + 1) % 2][thread_index()] = walk.next(given, kKeys);
    sync_block();

    // Where a tile spans several sequences, most keys are of use to one warp only.
    const StepKey<T>& key = step[lane % kKeys];
    if (!any_in_warp(warp_start < given.tile_size && key.first_query <= last_row &&
                     first_row < key.end_query)) {
      continue;
    }
    Fragments<kKeys> scores{};
    products.add_scores(memory.keys, scores);
    adjust_scores(step, queries, given, scores);
    queries[0].template weigh<0>(scores, sums);
    queries[1].template weigh<2>(scores, sums);
    products.add_values(scores, memory.values, memory.scratch[warp], sums);
  }
  queries[0].template write<T, 0>(sums, given);
  queries[1].template write<T, 2>(sums, given);
}

}  // namespace kgprobe::cuda
