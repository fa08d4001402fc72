#pragma once

#include "analysis/comparison.h"
#include "studies/kscope/report/sampled_unit.h"

// Paired differences in the statuses' shares, on the questions that have a status on both sides.
namespace kgprobe {

/// In each context that both have. Throws InputError if the units cannot be paired.
std::vector<Table> compare_units(const std::vector<const SampledUnit*>& a,
                                 const std::vector<const SampledUnit*>& b);
/// Within each unit. Nothing if none has both.
std::vector<Table> compare_parts(SampledUnits units, const std::string& a, const std::string& b);

}  // namespace kgprobe
