#pragma once

#include "kgprobe/report/unit.h"
#include "report/claims.h"

namespace kgprobe {

/// Every claim of the paper, always in the same order.
std::vector<Claim> test_claims(const Unit& unit);

}  // namespace kgprobe
