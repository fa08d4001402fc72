#pragma once

#include "plot/canvas.h"

namespace kgprobe::plot {

/// The values that a figure's panels show, and the distance between their ticks.
struct Scale {
  Range range;
  double step = 25;

  std::vector<double> ticks() const;
};

Scale scale_of(const Figure& figure);
std::string tick_label(double value);

/// Draws a panel's marks within `area`, and its ticks to the left and below.
void draw_panel(Canvas& canvas, const Figure& figure, const Panel& panel, const Scale& scale,
                const Rectangle& area);

/// Draws a figure of rows from the top of `area` down, and returns the height that it took.
double draw_rows(Canvas& canvas, const Figure& figure, const Rectangle& area);

}  // namespace kgprobe::plot
