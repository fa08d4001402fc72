#pragma once

#include "engine/runner.h"

namespace kgprobe {

/// Adds `features` and `feature_models`, for those contexts or else for all. The model gives
/// perplexity and entropy, and the embedder similarity; either may be null. A feature that cannot
/// be had is null, with its reason.
RecordChange add_features(Runtime* model, Runtime* embedder, std::vector<std::string> contexts);

}  // namespace kgprobe
