#pragma once

#include <vector>

#include "studies/acceptance/report/cases.h"

namespace kgprobe {

/// The cases with an answer key, in ten bins of equal width by their top probability. A bin
/// includes its upper edge.
std::vector<Cases> calibration_bins(const Cases& cases);

}  // namespace kgprobe
