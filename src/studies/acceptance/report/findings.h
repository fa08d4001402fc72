#pragma once

#include "studies/acceptance/report/claims.h"
#include "studies/acceptance/report/stability.h"

namespace kgprobe {

/// For each unit but the variants of another. A headline says which part
/// of the lift dominates, and is empty without the controls.
std::vector<Findings> find_in(Units units, const TestedClaims& claims,
                              std::span<const Stability> stability);

}  // namespace kgprobe
