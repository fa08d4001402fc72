#pragma once

#include "dataset/reader.h"

namespace kgprobe {

/// Gives a row for each question, where a row holds several: in lists under any keys as in SQuAD,
/// by id as in PubMedQA, or side by side as in RACE and in pandas's columns.
RecordStream unnest_rows(RecordStream rows, const RowLayout& layout);

}  // namespace kgprobe
