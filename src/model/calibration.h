#pragma once

#include <vector>

#include "kgprobe/model/scorer.h"
#include "kgprobe/model/vocabulary.h"

namespace kgprobe {

/// The built-in prompts on which int8 is calibrated. They depend on nothing but the tokenizer, so a
/// model is quantised the same way in every run, whatever its questions and settings.
std::vector<ScoreRequest> calibration_requests(const Vocabulary& vocabulary);

}  // namespace kgprobe
