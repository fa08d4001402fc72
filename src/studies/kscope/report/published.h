#pragma once

#include "studies/kscope/report/regressions.h"

namespace kgprobe {

/// The paper's figures beside these. `stability` is the report's own table of that.
Table kscope_published_table(SampledUnits units, Regressions regressions, const Table& stability);

}  // namespace kgprobe
