#pragma once

#include "studies/acceptance/report/compared_cases.h"

namespace kgprobe {

/// The most passages that one of their prompts held.
std::size_t depth_reached(const Cases& cases);
/// The base confidence up to which retrieving gains the most: 0 for never, and 1 for always.
Estimate retrieval_cutoff(const Cases& cases);
/// Whether both never and always retrieving are ruled out.
bool shows_a_cutoff(const Estimate& cutoff, double alpha);

}  // namespace kgprobe
