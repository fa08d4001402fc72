#pragma once

#include "base/output_file.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// A CSV row for each unit, question and condition, the base among them.
void write_tidy_csv(Units units, OutputFile& file);

}  // namespace kgprobe
