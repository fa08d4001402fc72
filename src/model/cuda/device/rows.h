#pragma once

#include "model/cuda/device/numbers.h"
#include "model/kernels/activation.h"

// The kernels that take each row by itself. T is the activations' type, and kWidth a power of two
// that is no less than a head's width.
namespace kgprobe::cuda {

KGPROBE_INLINE int first_column() { return thread_index() * kChunk; }
KGPROBE_INLINE int column_step() { return block_threads() * kChunk; }

/// Gives every thread the sum of each warp's value, or with `kIsMax` the greatest.
template <bool kIsMax>
KGPROBE_INLINE float over_warps(float own, Array<float, kWarp>& shared) {
  if (thread_index() % kWarp == 0) shared[thread_index() / kWarp] = own;
  sync_block();
  float all = shared[0];
  for (int warp = 1; warp < block_threads() / kWarp; ++warp)
    all = kIsMax ? fmaxf(all, shared[warp]) : all + shared[warp];
  return all;
}

/// Of the thread's own columns. A second pass, since the mean may be far larger than the spread.
KGPROBE_INLINE float squares_around(float mean, const float* x, int width) {
  float squares = 0;
  for (int column = first_column(); column < width; column += column_step()) {
    const Chunk chunk = load_chunk(x + column, width - column);
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i)
      squares += column + i < width ? (chunk[i] - mean) * (chunk[i] - mean) : 0;
  }
  return squares;
}

template <typename T, int kWidth>
KGPROBE_INLINE void run(const NormArguments& given) {
  const Offset row = block_x();
  float* const x = given.rows + (row * given.stride);
  float sum = 0;
  float squares = 0;
  for (int column = first_column(); column < given.width; column += column_step()) {
    const int left = given.width - column;
    Chunk chunk = load_chunk(x + column, left);
    if (given.pending != nullptr) {
      const Chunk more =
          load_chunk(static_cast<const T*>(given.pending) + (row * given.width) + column, left);
      KGPROBE_UNROLL
      for (int i = 0; i < kChunk; ++i) chunk[i] += more[i];
      store_chunk(chunk, x + column, left);
    }
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) {
      sum += chunk[i];
      squares += chunk[i] * chunk[i];
    }
  }
  auto& shared = shared_memory<Array<Array<float, kWarp>, 2>>();
  float mean = 0;
  if (given.bias != nullptr) {
    mean = over_warps<false>(lanes_sum<kWarp>(sum), shared[0]) / static_cast<float>(given.width);
    squares = squares_around(mean, x, given.width);
  }
  squares = over_warps<false>(lanes_sum<kWarp>(squares), shared[1]);
  const float scale = 1 / sqrtf((squares / static_cast<float>(given.width)) + given.epsilon);

  // Each thread reads its own columns again, which are still in the cache.
  for (int column = first_column(); column < given.width; column += column_step()) {
    const int left = given.width - column;
    Chunk chunk = load_chunk(x + column, left);
    if (given.gain != nullptr) {
      const Chunk gain = load_chunk(given.gain + column, left);
      const Chunk bias = given.bias != nullptr ? load_chunk(given.bias + column, left) : Chunk{};
      KGPROBE_UNROLL
      for (int i = 0; i < kChunk; ++i) chunk[i] = ((chunk[i] - mean) * scale * gain[i]) + bias[i];
    }
    const Offset place = (row * given.out_stride) + column;
    if (given.is_out_float) {
      store_chunk(chunk, static_cast<float*>(given.out) + place, left);
    } else {
      store_chunk(chunk, static_cast<T*>(given.out) + place, left);
    }
  }
}

// NOLINTBEGIN(modernize-use-std-numbers): NVRTC has no <numbers>.
KGPROBE_INLINE float activated(float x, Activation activation) {
  if (activation == Activation::kRelu) return x < 0 ? 0 : x;  // Unlike fmaxf, this keeps a NaN.
  if (activation == Activation::kGelu) return 0.5F * x * (1 + erff(0.70710678F * x));
  // 1 + tanh(y) is twice the logistic function of 2y.
  const float logit =
      activation == Activation::kSilu ? x : x * (1.5957691F + (0.07135481F * x * x));
  return x / (1 + fast_exp(-logit));
}
// NOLINTEND(modernize-use-std-numbers)

template <typename T, int kWidth>
KGPROBE_INLINE void run(const ActivateArguments& given) {
  T* const row = static_cast<T*>(given.rows) + (block_x() * given.stride);
  for (int column = first_column(); column < given.width; column += column_step()) {
    const int left = given.width - column;
    Chunk chunk = load_chunk(row + column, left);
    const Chunk gate = load_chunk(row + given.width + column, given.is_gated ? left : 0);
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) {
      chunk[i] = activated(chunk[i], static_cast<Activation>(given.activation)) *
                 (given.is_gated ? gate[i] : 1);
    }
    store_chunk(chunk, row + column, left);
  }
}

template <typename T, int kWidth>
KGPROBE_INLINE void run(const RotateArguments& given) {
  constexpr int kLanes = kWidth / 2 / kChunk;  // Each has a chunk of either half.
  const Offset head = ((Offset{block_x()} * block_threads()) + thread_index()) / kLanes;
  const Offset row = head / given.heads;
  const int half = given.head_width / 2;
  const int column = thread_index() % kLanes * kChunk;
  // A thread with nothing to turn still takes part in the shuffles.
  const int left = row < given.row_count ? half - column : 0;
  T* const x = static_cast<T*>(given.rows) + (row * given.stride) +
               (head % given.heads * given.head_width) + column;
  Chunk first = load_chunk(x, left);
  Chunk second = load_chunk(x + half, left);
  if (given.gain != nullptr) {
    float squares = 0;
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) squares += (first[i] * first[i]) + (second[i] * second[i]);
    const float mean = lanes_sum<kLanes>(squares) / static_cast<float>(given.head_width);
    const float scale = 1 / sqrtf(mean + given.epsilon);
    const Chunk first_gain = load_chunk(given.gain + column, left);
    const Chunk second_gain = load_chunk(given.gain + half + column, left);
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) {
      first[i] *= scale * first_gain[i];
      second[i] *= scale * second_gain[i];
    }
  }
  const float* const angles = given.angles + (row * given.angle_stride) + column;
  const Chunk cosines = load_chunk(angles, left);
  const Chunk sines = load_chunk(angles + half, left);
  KGPROBE_UNROLL
  for (int i = 0; i < kChunk; ++i) {
    const float turned = (first[i] * cosines[i]) - (second[i] * sines[i]);
    second[i] = given.factor * ((second[i] * cosines[i]) + (first[i] * sines[i]));
    first[i] = given.factor * turned;
  }
  store_chunk(first, x, left);
  store_chunk(second, x + half, left);
}

template <typename T, int kWidth>
KGPROBE_INLINE void run(const PickArguments& given) {
  const float* const logits = given.logits + (Offset{block_x()} * given.vocabulary);
  float greatest = kLowest;
  float sum = 0;  // Of exp(logit - greatest).
  for (int column = first_column(); column < given.vocabulary; column += column_step()) {
    const int left = given.vocabulary - column;
    Chunk chunk = load_chunk(logits + column, left);
    const float before = greatest;
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) {
      chunk[i] = i < left ? soft_capped(chunk[i], given.cap) : minus_infinity();
      greatest = fmaxf(greatest, chunk[i]);
    }
    sum *= fast_exp(before - greatest);
    KGPROBE_UNROLL
    for (int i = 0; i < kChunk; ++i) sum += fast_exp(chunk[i] - greatest);
  }
  auto& shared = shared_memory<Array<Array<float, kWarp>, 2>>();
  const float top = over_warps<true>(lanes_max<kWarp>(greatest), shared[0]);
  const float total =
      over_warps<false>(lanes_sum<kWarp>(sum * fast_exp(greatest - top)), shared[1]);
  const int end = given.first_picks[block_x() + 1];
  for (int i = given.first_picks[block_x()] + thread_index(); i < end; i += block_threads())
    given.out[i] = soft_capped(logits[given.tokens[i]], given.cap) - top - logf(total);
}

template <typename T, int kWidth>
KGPROBE_INLINE void run(const StoreArguments& given) {
  const Offset row = block_x();
  const CacheSlot slot = given.slots[row];
  const Offset plane = Offset{slot.capacity} * given.width;
  T* const key = reinterpret_cast<T*>(slot.block) +  // NOLINT(performance-no-int-to-ptr)
                 (plane * 2 * given.layer) + (Offset{slot.row} * given.width);
  const T* const keys = static_cast<const T*>(given.keys) + (row * given.key_stride);
  const T* const values = static_cast<const T*>(given.values) + (row * given.value_stride);
  for (int column = first_column(); column < given.width; column += column_step()) {
    const int left = given.width - column;
    store_chunk(load_chunk(keys + column, left), key + column, left);
    store_chunk(load_chunk(values + column, left), key + plane + column, left);
  }
}

}  // namespace kgprobe::cuda
