#pragma once

#include <vector>

#include "plot/figure.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// Every figure of the study. One has no panels if no unit has its conditions. Variants are left
/// out where their original is there.
std::vector<plot::Figure> study_figures(Units units);

}  // namespace kgprobe
