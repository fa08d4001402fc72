#pragma once

#include <span>

#include "model/kernels/rows.h"

namespace kgprobe {

/// The few directions in which a layer's inputs vary most. Multiplying both sides' parts along them
/// in float32 leaves smaller numbers for int8, and so smaller steps:
///
///     w . x  =  along(w) . along(x)  +  rest(w) . rest(x)
class MainDirections {
 public:
  static constexpr std::size_t kCount = 8;

  /// The sample's width is a multiple of 16.
  explicit MainDirections(Rows sample);

  /// Writes `kCount` parts to `along`, and leaves the rest in x.
  void split_off(std::span<float> x, float* along) const;

 private:
  AlignedFloats basis_;  ///< `kCount` padded rows at right angles, each of length 1 or 0.
};

}  // namespace kgprobe
