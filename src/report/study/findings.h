#pragma once

#include "kgprobe/report/table.h"
#include "report/findings.h"

namespace kgprobe {

/// For each unit but the variants of another. `tables` are the report's. A headline says which part
/// of the lift dominates, and is empty without the controls.
std::vector<Findings> find_in(Units units, std::span<const Table> tables);

}  // namespace kgprobe
