#pragma once

#include "report/claims.h"
#include "report/kscope/regressions.h"

// The claims of KScope's paper, always in the same order.
namespace kgprobe {

/// Those about one unit. The ones that compare models or answer forms find its partner in `units`.
Claims test_claims(const SampledUnit& unit, SampledUnits units);
/// Those about the features, with the kept regressions as the resampled items.
Claims test_claims(Regressions regressions);

Table kscope_claims_table(SampledUnits units, Regressions regressions);

}  // namespace kgprobe
