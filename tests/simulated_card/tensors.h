#pragma once

#include <ATen/core/Tensor.h>

#include "simulated_card/card.h"

namespace kgprobe::simulated {

/// The same memory as a CPU tensor, once it is checked that the current stream may use it.
at::Tensor on_host(const at::Tensor& x);
/// A copy on that GPU, with the same strides.
at::Tensor on_card(const at::Tensor& x, at::Device device);
/// Of its distinct elements.
double bytes_of(const at::Tensor& x);

inline void count_launch(double other_bytes) {
  ++counts().launches;
  counts().other_bytes += other_bytes;
}

}  // namespace kgprobe::simulated
