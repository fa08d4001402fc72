#pragma once

#include <vector>

#include "kgprobe/report/results.h"
#include "kgprobe/report/table.h"

namespace kgprobe {

/// What lower precision and a tolerance have cost each unit. It has no section for an exact one.
Table error_table(const std::vector<Unit>& units);

}  // namespace kgprobe
