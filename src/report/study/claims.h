#pragma once

#include "kgprobe/report/unit.h"
#include "report/claims.h"

namespace kgprobe {

/// Every claim of the paper, always in the same order.
Claims test_claims(const Unit& unit);
/// The level at which the claims table of these units tests a part.
double claims_alpha(Units units);

}  // namespace kgprobe
