#pragma once

#include "kgprobe/model/sampler.h"
#include "model/forward.h"

// What is made of whole next-token distributions, on any device.
namespace kgprobe {

/// How one row's token is chosen.
struct Draw {
  const Decoding* decoding = nullptr;
  double uniform = 0;  ///< A random number from 0 up to, but not, 1.
};

/// A token for each row of `logits`, which are overwritten.
TokenIds draw_tokens(const at::Tensor& logits, std::span<const Draw> draws);

/// As Scorer::measure. Only a tile of the logits exists at a time.
TextMeasure measure_text(Forward& forward, const ScoreRequest& text);

}  // namespace kgprobe
