#pragma once

#include "report/findings.h"
#include "report/kscope/regressions.h"

namespace kgprobe {

std::vector<Findings> find_in(SampledUnits units, Regressions regressions, const Table& claims);

}  // namespace kgprobe
