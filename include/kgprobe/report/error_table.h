#pragma once

#include <optional>
#include <vector>

#include "kgprobe/report/results.h"
#include "kgprobe/report/table.h"

namespace kgprobe {

/// What lower precision and a tolerance have cost each unit. Nothing if none used either.
std::optional<Table> error_table(const std::vector<Unit>& units);

}  // namespace kgprobe
