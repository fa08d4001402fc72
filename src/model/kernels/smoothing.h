#pragma once

#include <span>
#include <vector>

#include "model/kernels/rows.h"

namespace kgprobe {

/// That many inputs, filled up to whole blocks of the rotation.
std::size_t rotated_size(std::size_t inputs);

/// Prepares a linear layer for int8, where a row has one scale, and a few large channels would
/// leave no steps for the rest. Rotating both sides alike leaves their product as it was, so
///
///     w . x  =  w . centre  +  rotated(w * weight_factors) . rotated((x - centre) * input_factors)
struct Smoothing {
  AlignedFloats centre;
  AlignedFloats input_factors;
  AlignedFloats weight_factors;

  std::size_t rotated_width() const { return rotated_size(centre.size()); }
  /// Both write `rotated_width()` numbers.
  void transform_input(std::span<const float> x, std::span<float> out) const;
  void transform_weights(std::span<const float> weights, std::span<float> out) const;
};

/// How much each row of a sample counts; the shares sum to 1. A row's error is relative to its own
/// size, so a huge one, such as a decoder's first token, must count for no more than the others.
std::vector<double> row_shares(Rows sample);

/// Gives each channel the same spread on both sides. `sample` holds typical inputs, and
/// `weight_squares` the sum of each input's squared weights.
Smoothing fit_smoothing(Rows sample, std::vector<double> weight_squares);

}  // namespace kgprobe
