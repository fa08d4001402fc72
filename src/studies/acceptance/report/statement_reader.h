#pragma once

#include <vector>

#include "dataset/record.h"
#include "studies/acceptance/report/question_result.h"

namespace kgprobe {

/// The record's `statements`, which are fastest if they come as a string of JSON. None if it has no
/// such field.
std::vector<ScoredStatement> read_statements(const Record& record, std::size_t choices);

}  // namespace kgprobe
