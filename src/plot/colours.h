#pragma once

#include "plot/figure.h"

namespace kgprobe::plot {

constexpr Colour kInk = {0.13, 0.13, 0.13};
constexpr Colour kFaintInk = {0.45, 0.45, 0.45};
constexpr Colour kGrid = {0.89, 0.89, 0.89};
constexpr Colour kPaper = {1, 1, 1};

/// Viridis for a range of one sign; else from orange through white at 0 to blue.
Colour heat_colour(double value, const Range& range);
/// Ink or paper, whichever shows better on that colour.
Colour contrast_to(const Colour& colour);

}  // namespace kgprobe::plot
