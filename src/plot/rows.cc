#include <fmt/format.h>

#include "plot/panel.h"

namespace kgprobe::plot {
namespace {

constexpr double kRowTitleSize = 8;
constexpr double kRowValueSize = 7;
constexpr double kRowValueRoom = 24;
constexpr double kRowPitch = 9.5;

double x_in(const Rectangle& track, double percent) {
  return track.left + (track.width * percent / 100);
}

void draw_lying_bar(Canvas& canvas, const Rectangle& track, const Point& point,
                    const Colour& colour) {
  const double middle = track.centre().y;
  if (std::isnan(point.y)) {
    canvas.text({track.left, middle}, "too few usable questions", {kRowValueSize, 0, kFaintInk});
    return;
  }
  canvas.fill(track, {0.94, 0.94, 0.94});
  canvas.fill({track.left, track.top, x_in(track, point.y) - track.left, track.height}, colour);
  canvas.text({track.right() + kRowValueRoom, middle}, fmt::format("{:.0f}%", point.y),
              {kRowValueSize, 1});
  if (std::isnan(point.low)) return;
  canvas.line({x_in(track, point.low), middle}, {x_in(track, point.high), middle}, kInk, 0.6);
  for (const double end : {point.low, point.high})
    canvas.line({x_in(track, end), middle - 1.8}, {x_in(track, end), middle + 1.8}, kInk, 0.6);
}

}  // namespace

double draw_rows(Canvas& canvas, const Figure& figure, const Rectangle& area) {
  const Panel& panel = figure.panels.front();
  Rectangle track = {area.left, area.top, area.width - kRowValueRoom, kRowPitch - 1.5};
  for (std::size_t row = 0; row < panel.categories.size(); ++row) {
    for (const std::string& line : canvas.wrap(panel.categories[row], kRowTitleSize, area.width)) {
      canvas.text({area.left, track.top + 4}, line, {kRowTitleSize, 0});
      track.top += 10.5;
    }
    for (std::size_t key = 0; key < panel.series.size(); ++key) {
      draw_lying_bar(canvas, track, panel.series[key].at(row), figure.keys[key].colour);
      track.top += kRowPitch;
    }
    track.top += 5;
  }
  for (const double tick : Scale().ticks())
    canvas.text({x_in(track, tick), track.top}, tick_label(tick), {kRowValueSize, 0.5, kFaintInk});
  canvas.text({track.centre().x, track.top + 10}, figure.x_label, {kRowValueSize, 0.5, kFaintInk});
  return track.top + 16 - area.top;
}

}  // namespace kgprobe::plot
