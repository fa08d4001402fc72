#pragma once

#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/kscope/meaning_check.h"
#include "kgprobe/kscope/writer.h"

namespace kgprobe {

/// Gives each question that has only `answers` its `choices`, `answer` and `distraction`. The wrong
/// choices are its own `distractors`, or else up to `count` from the writer.
RecordStream distract(RecordStream input, const std::shared_ptr<Writer>& writer,
                      const std::shared_ptr<MeaningCheck>& check, std::size_t count);

}  // namespace kgprobe
