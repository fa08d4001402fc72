#include "model/kernels/packed_matrix.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "model/kernels/quantisation.h"
#include "model/kernels/row_ops.h"

namespace kgprobe {
namespace {

constexpr std::size_t kSliceOutputs = 64;               // Whole panels, on any processor.
constexpr std::size_t kLeastThreadWeights = 1U << 16U;  // Fewer are packed before a thread starts.

std::size_t depth_for(std::size_t inputs, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kFloat32) return inputs;
  if (!is_int8(arithmetic)) return bfloat16_words(inputs);
  return quantised_words(rotated_size(inputs), Side::kWeights, arithmetic);
}

MainDirections find_directions(Rows sample, const Smoothing& smoothing) {
  std::vector<double> shares = row_shares(sample);
  // The first row starts a sequence. Most attention goes to such a row, and it is like no other, so
  // it counts as much as all the rest.
  shares.front() *= static_cast<double>(sample.count);
  Scratch memory;
  const Rows rotated = memory.rows(sample.count, smoothing.rotated_width());
  for (std::size_t row = 0; row < sample.count; ++row) {
    smoothing.transform_input(sample[row], rotated[row]);
    const auto factor = static_cast<float>(std::sqrt(shares[row]));
    for (float& value : rotated[row]) value *= factor;
  }
  return MainDirections(rotated);
}

}  // namespace

PackedMatrix::PackedMatrix(StoredMatrix stored, Arithmetic arithmetic, WeightArena& arena)
    : stored_(std::move(stored)),
      arithmetic_(arithmetic),
      depth_(depth_for(stored_.inputs, arithmetic)),
      words_(arena.take(packed_size(stored_.outputs, depth_))),
      bias_(std::move(stored_.bias)) {
  if (!bias_.empty() || is_int8(arithmetic)) bias_.resize(packed_size(stored_.outputs, 1));
  if (!is_int8(arithmetic)) pack();
}

void PackedMatrix::for_each_slice(std::size_t begin, std::size_t end,
                                  const std::function<void(std::size_t, Rows)>& visit) const {
  Scratch memory;
  for (std::size_t first = begin; first < end; first += kSliceOutputs) {
    const Rows slice = memory.rows(std::min(kSliceOutputs, end - first), stored_.inputs);
    stored_.read(first, slice);
    visit(first, slice);
  }
}

void PackedMatrix::calibrate(Rows sample) {
  std::vector<double> squares(stored_.inputs);
  for_each_slice(0, stored_.outputs, [&](std::size_t /*first*/, Rows slice) {
    for (std::size_t row = 0; row < slice.count; ++row) {
      for (std::size_t i = 0; i < slice.width; ++i) squares[i] += slice[row][i] * slice[row][i];
    }
  });
  const Smoothing smoothing = fit_smoothing(sample, std::move(squares));
  std::optional<MainDirections> directions;
  if (stored_.splits_off_directions) directions = find_directions(sample, smoothing);
  const std::size_t exact_depth = directions ? MainDirections::kCount : 0;
  int8_ = {.smoothing = smoothing,
           .directions = std::move(directions),
           .exact_depth = exact_depth,
           .exact = AlignedFloats(bias_.size() * exact_depth),
           .scales = std::vector<float>(bias_.size()),
           .sums = std::vector<std::int32_t>(bias_.size())};
  pack();
}

void PackedMatrix::pack() {
  const std::size_t outputs = stored_.outputs;
  const std::size_t threads =
      std::clamp<std::size_t>(outputs * stored_.inputs / kLeastThreadWeights, 1, stored_.readers);
  const std::size_t share = hwy::DivCeil(outputs, threads * kSliceOutputs) * kSliceOutputs;
  std::vector<std::future<void>> helpers;
  for (std::size_t first = share; first < outputs; first += share) {
    helpers.push_back(std::async(std::launch::async, &PackedMatrix::pack_outputs, this, first,
                                 std::min(first + share, outputs)));
  }
  pack_outputs(0, std::min(share, outputs));
  for (std::future<void>& helper : helpers) helper.get();
  stored_.when_read();
  stored_ = {};
}

void PackedMatrix::pack_outputs(std::size_t begin, std::size_t end) {
  OperandScratch scratch;
  for_each_slice(begin, end, [&](std::size_t first, Rows slice) {
    Rows words = slice;
    if (int8_) {
      words = scratch.words.rows(slice.count, depth_);
      quantise_slice(*int8_, first, slice, words, scratch);
    } else if (arithmetic_ != Arithmetic::kFloat32) {
      words = round_to_bfloat16(slice, scratch.words);
    }
    pack_by_output(words, words_.get() + (first * depth_));
  });
}

void PackedMatrix::quantise_slice(Int8Parts& parts, std::size_t first, Rows slice, Rows words,
                                  OperandScratch& scratch) {
  const std::span<float> rotated = scratch.row.rows(1, parts.smoothing.rotated_width())[0];
  const Rows exact = scratch.exact.rows(slice.count, parts.exact_depth);
  for (std::size_t i = 0; i < slice.count; ++i) {
    parts.smoothing.transform_weights(slice[i], rotated);
    if (parts.directions) parts.directions->split_off(rotated, exact[i].data());
    const Quantised steps = quantise(rotated, Side::kWeights, arithmetic_, words[i].data());
    parts.scales[first + i] = steps.scale;
    parts.sums[first + i] = steps.sum;
    bias_[first + i] += dot_product(slice[i], parts.smoothing.centre.data());
  }
  if (parts.directions) pack_by_output(exact, &parts.exact[first * exact.width]);
}

Panels PackedMatrix::panels() const {
  Panels panels{words_.get(), depth_, arithmetic_, bias_.empty() ? nullptr : bias_.data()};
  if (int8_) {
    panels.scales = int8_->scales.data();
    panels.sums = int8_->sums.data();
    panels.exact = int8_->exact.data();
    panels.exact_depth = int8_->exact_depth;
  }
  return panels;
}

Operand PackedMatrix::prepare(Rows x, OperandScratch& scratch) const {
  if (arithmetic_ == Arithmetic::kBfloat16) return {.words = round_to_bfloat16(x, scratch.words)};
  if (!int8_) return {.words = x};

  const std::span<float> rotated = scratch.row.rows(1, int8_->smoothing.rotated_width())[0];
  const Rows words =
      scratch.words.rows(x.count, quantised_words(rotated.size(), Side::kActivations, arithmetic_));
  const Rows exact = scratch.exact.rows(x.count, int8_->exact_depth);
  float* scales = scratch.scales.floats(x.count);
  for (std::size_t i = 0; i < x.count; ++i) {
    prefetch(x, i + 1);
    int8_->smoothing.transform_input(x[i], rotated);
    if (int8_->directions) int8_->directions->split_off(rotated, exact[i].data());
    scales[i] = quantise(rotated, Side::kActivations, arithmetic_, words[i].data()).scale;
  }
  return {.words = words, .scales = scales, .exact = exact};
}

}  // namespace kgprobe
