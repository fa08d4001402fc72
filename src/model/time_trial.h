#pragma once

#include "kgprobe/model/model.h"

namespace kgprobe {

/// About how many prompts a local model scores in a few seconds, judged by its size alone.
std::size_t trial_size(const Model& model);

/// Scores the requests with all the scorer's workers, and returns prompt tokens a second. A GPU
/// `needs_warming`, since it sets itself up at its first batch.
double measure_token_rate(Scorer& scorer, std::span<const ScoreRequest> requests,
                          bool needs_warming);

/// The seconds that these replies would take, and whether that is only an upper bound: each is
/// drawn for a few tokens, and one that has not ended by then is taken to run to its limit.
std::pair<double, bool> measure_replies(Sampler& sampler, std::vector<SampleRequest> requests);

}  // namespace kgprobe
