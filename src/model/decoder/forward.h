#pragma once

#include "model/decoder/weights.h"
#include "model/forward.h"

namespace kgprobe {

/// The whole batch is one trie, so whatever its prompts and targets share at their start is
/// computed once. The head, and most of the last layer, run only on rows that predict a target.
///
/// The weights must outlive the result, and have been packed by kernels of the same kind.
std::unique_ptr<Forward> make_forward(const DecoderWeights& weights,
                                      std::unique_ptr<Kernels> kernels);

}  // namespace kgprobe
