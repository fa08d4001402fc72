#pragma once

#include "analysis/claims.h"
#include "studies/kscope/report/regressions.h"

// The claims of KScope's paper, always in the same order.
namespace kgprobe {

/// Those about one unit. The ones that compare models or answer forms find its partner in `units`.
Claims test_claims(const SampledUnit& unit, SampledUnits units);
/// Those about the features, with the kept regressions as the resampled items.
Claims test_claims(Regressions regressions);

/// Each unit's, and then those about the features.
TestedClaims test_claims(SampledUnits units, Regressions regressions);

Table kscope_claims_table(SampledUnits units, Regressions regressions, const TestedClaims& claims);

}  // namespace kgprobe
