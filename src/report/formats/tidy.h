#pragma once

#include "kgprobe/base/output_file.h"
#include "kgprobe/report/unit.h"

namespace kgprobe {

/// A CSV row for each unit, question and condition, the base among them.
void write_tidy_csv(Units units, OutputFile& file);

}  // namespace kgprobe
