#pragma once

#include "engine/runner.h"
#include "studies/kscope/meaning_check.h"
#include "studies/kscope/writer.h"

namespace kgprobe {

/// Gives each question that has only `answers` its `choices`, `answer` and `distraction`. The wrong
/// choices are its own `distractors`, or else up to `count` from the writer.
RecordChange distract(const std::shared_ptr<Writer>& writer,
                      const std::shared_ptr<MeaningCheck>& check, std::size_t count);

}  // namespace kgprobe
