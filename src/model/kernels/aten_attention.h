#pragma once

#include "model/kernels/attention.h"

namespace kgprobe {

/// Pads segments of like size to one, a bounded number at a time, for ATen's fused attention in
/// `dtype`.
std::unique_ptr<Attention> make_aten_attention(const AttentionPattern& pattern, at::Device device,
                                               at::ScalarType dtype);

}  // namespace kgprobe
