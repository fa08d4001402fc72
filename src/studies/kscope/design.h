#pragma once

#include "studies/kscope/sample.h"

// Designs that would give a status whatever the model knows. Each `require` throws InputError.
namespace kgprobe {

/// With fewer, even unanimous responses cannot show a single mode.
std::size_t fewest_responses(const StatusOptions& test);
void require_enough_samples(std::size_t samples, const StatusOptions& test);
/// That unanimous responses to a question with so many choices would be called consistent.
void require_passable_test(const Record& record, std::size_t choices, const SampleOptions& options);

/// Whether the responses would be copies: greedy ones, and more than there are distinct prompts. An
/// open question has no choices.
bool repeats_greedily(std::size_t wordings, std::size_t choices, const SampleOptions& options);
void require_real_sample(std::size_t wordings, std::size_t choices, const SampleOptions& options);

}  // namespace kgprobe
