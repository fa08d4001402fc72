#pragma once

#include "model/forward.h"
#include "model/t5/weights.h"

namespace kgprobe {

/// A prompt is encoded once for all its targets, and those form a trie in the decoder, so that
/// their start token and common prefixes are computed once too.
///
/// The weights must outlive the result, and have been packed by kernels of the same kind.
std::unique_ptr<Forward> make_forward(const T5Weights& weights, std::unique_ptr<Kernels> kernels);

}  // namespace kgprobe
