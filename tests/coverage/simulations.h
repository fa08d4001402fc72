#pragma once

#include "coverage/populations.h"

// Each draws that many studies of each size, prints a table, and returns whether all is in bounds.
namespace kgprobe {

/// With fewer, the bounds allow for the simulation's own noise.
constexpr std::size_t kFullStudies = 200;

bool intervals_cover(const Populations& populations, std::size_t studies);
bool false_findings_are_rare(const Populations& populations, std::size_t studies);

}  // namespace kgprobe
