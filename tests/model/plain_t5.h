#pragma once

#include <memory>

#include "kgprobe/base/files.h"
#include "kgprobe/model/scorer.h"

namespace kgprobe {

/// T5 as its paper writes it, one sequence at a time and in float64: the oracle for the fast
/// scorer. It takes only gated, untied checkpoints in one file.
std::vector<Logprobs> score_with_plain_t5(const Path& folder,
                                          std::span<const ScoreRequest> requests);

}  // namespace kgprobe
