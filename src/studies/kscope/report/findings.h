#pragma once

#include "analysis/claims.h"
#include "studies/kscope/report/regressions.h"

namespace kgprobe {

std::vector<Findings> find_in(SampledUnits units, Regressions regressions,
                              const TestedClaims& claims);

}  // namespace kgprobe
