#include "model/kernels/packed_matrix.h"

#include <algorithm>
#include <numeric>

#include "model/kernels/narrowing.h"
#include "model/kernels/packing.h"

namespace kgprobe {
namespace {

constexpr std::size_t kSliceOutputs = 64;  // Whole panels, on any processor.

std::size_t depth_for(std::size_t inputs, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kFloat32) return inputs;
  if (!is_int8(arithmetic)) return (inputs + 1) / 2;
  return (inputs + kRotationBlock - 1) / kRotationBlock * kRotationBlock / 4;
}

}  // namespace

PackedMatrix::PackedMatrix(StoredMatrix stored, Arithmetic arithmetic, WeightArena& arena)
    : stored_(std::move(stored)),
      arithmetic_(arithmetic),
      depth_(depth_for(stored_.inputs, arithmetic)),
      words_(arena.take(packed_size(stored_.outputs, depth_))),
      bias_(std::move(stored_.bias)) {
  const std::size_t outputs = packed_size(stored_.outputs, 1);
  if (!bias_.empty() || is_int8(arithmetic)) bias_.resize(outputs);
  if (is_int8(arithmetic)) {
    scales_.resize(outputs);
    sums_.resize(outputs);
  } else {
    pack();
  }
}

void PackedMatrix::for_each_slice(const std::function<void(std::size_t, Rows)>& visit) const {
  Scratch memory;
  for (std::size_t first = 0; first < stored_.outputs; first += kSliceOutputs) {
    const Rows slice =
        memory.rows(std::min(kSliceOutputs, stored_.outputs - first), stored_.inputs);
    stored_.read(first, slice);
    visit(first, slice);
  }
}

void PackedMatrix::calibrate(Rows sample) {
  std::vector<double> squares(stored_.inputs);
  for_each_slice([&](std::size_t /*first*/, Rows slice) {
    for (std::size_t row = 0; row < slice.count; ++row) {
      for (std::size_t i = 0; i < slice.width; ++i) squares[i] += slice[row][i] * slice[row][i];
    }
  });
  smoothing_ = fit_smoothing(sample, std::move(squares));
  pack();
}

void PackedMatrix::pack() {
  Scratch memory;
  Scratch row;
  for_each_slice([&](std::size_t first, Rows slice) {
    Rows words = slice;
    if (arithmetic_ != Arithmetic::kFloat32) {
      words = memory.rows(slice.count, depth_);
      for (std::size_t i = 0; i < slice.count; ++i)
        narrow(first + i, slice[i], row, words[i].data());
    }
    pack_by_output(words, words_.get() + (first * depth_));
  });
  stored_.when_read();
  stored_ = {};
}

void PackedMatrix::narrow(std::size_t output, std::span<const float> weights, Scratch& row,
                          float* words) {
  if (!smoothing_) {
    round_to_bfloat16(weights, words);
    return;
  }
  const std::span<float> rotated = row.rows(1, smoothing_->rotated_width())[0];
  smoothing_->transform_weights(weights, rotated);
  const Quantised steps = quantise(rotated, Int8Form::kSigned, words);
  scales_[output] = steps.scale;
  sums_[output] = steps.sum;
  bias_[output] += static_cast<float>(
      std::transform_reduce(weights.begin(), weights.end(), smoothing_->centre.begin(), 0.0));
}

Panels PackedMatrix::panels() const {
  const auto or_null = [](const auto& values) { return values.empty() ? nullptr : values.data(); };
  return {words_.get(), depth_, arithmetic_, or_null(bias_), or_null(scales_), or_null(sums_)};
}

Operand PackedMatrix::prepare(Rows x, OperandScratch& scratch) const {
  if (arithmetic_ == Arithmetic::kBfloat16) {
    const Rows words = scratch.words.rows(x.count, depth_);
    for (std::size_t i = 0; i < x.count; ++i) round_to_bfloat16(x[i], words[i].data());
    return {.words = words};
  }
  if (!smoothing_) return {.words = x};

  const bool is_widened = arithmetic_ == Arithmetic::kInt8InInt16;
  const Int8Form form = is_widened ? Int8Form::kWidened : Int8Form::kUnsigned;
  const Rows words = scratch.words.rows(x.count, is_widened ? 2 * depth_ : depth_);
  const std::span<float> rotated = scratch.row.rows(1, smoothing_->rotated_width())[0];
  float* scales = scratch.scales.floats(x.count);
  for (std::size_t i = 0; i < x.count; ++i) {
    smoothing_->transform_input(x[i], rotated);
    scales[i] = quantise(rotated, form, words[i].data()).scale;
  }
  return {.words = words, .scales = scales};
}

}  // namespace kgprobe
