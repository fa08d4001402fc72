#pragma once

#include <string>

#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/report/question_result.h"

namespace kgprobe {

/// For a terminal: a question's base distribution, and how each condition and statement moved it,
/// under each model. The start of an id will do. Throws InputError unless it names one question.
std::string explain(const RecordStream& records, const std::string& id,
                    const Reanalysis& reanalysis);

}  // namespace kgprobe
