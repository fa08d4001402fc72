#pragma once

#include <span>

#include "model/kernels/attention.h"

namespace kgprobe {

/// Sends indices to the device without making the host wait for it.
at::Tensor upload(std::span<const std::int32_t> values, at::Device device);

/// Pads the segments to one size, for ATen's fused attention in `dtype`.
std::unique_ptr<Attention> make_aten_attention(const AttentionPattern& pattern, at::Device device,
                                               at::ScalarType dtype);

}  // namespace kgprobe
