#pragma once

#include <vector>

#include "analysis/comparison.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// Paired differences, B less A, on the questions and the conditions that each pair of units
/// shares: one table over all bands, and one of every number in Tables 1 to 4. Units are paired by
/// as much of model, data set and variant as it takes. Throws InputError if that is ambiguous, or
/// if they have no question in common.
std::vector<Table> compare_units(const std::vector<const Unit*>& a,
                                 const std::vector<const Unit*>& b);
/// Within each unit, between two conditions or two retrievers. Nothing if none has both.
std::vector<Table> compare_parts(Units units, const std::string& a, const std::string& b);

}  // namespace kgprobe
