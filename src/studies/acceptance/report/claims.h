#pragma once

#include "analysis/claims.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// Every claim of the paper, always in the same order.
Claims test_claims(const Unit& unit);
TestedClaims test_claims(Units units);
Table claims_table(Units units, const TestedClaims& claims);

}  // namespace kgprobe
