#pragma once

#include <vector>

#include "kgprobe/report/results.h"
#include "kgprobe/report/table.h"

namespace kgprobe {

/// Tables 1 to 4 of the acceptance study; docs/method.md defines them. `skip_pathless` leaves out
/// of Tables 1 and 4 the cases whose target has no path, which otherwise count with zero lift.
std::vector<Table> acceptance_tables(const std::vector<Unit>& units, bool skip_pathless);

}  // namespace kgprobe
