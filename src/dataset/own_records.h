#pragma once

#include "dataset/record.h"

// Records that a stage has written, which are taken as they are.
namespace kgprobe {

/// Whether it has its `index` and `of`.
bool is_numbered(const Record& record);
/// Also one that has lost those, but has a `schema` or a stage's results.
bool is_own_record(const Record& record);

/// A scored or sampled one may lack the question and the choices, so that results can be shared
/// without their data set.
void check_own_record(Record& record);

}  // namespace kgprobe
