#include "plot/panel.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/lists.h"

namespace kgprobe::plot {
namespace {

using Marks = Figure::Marks;

constexpr double kTickSize = 7;

Range data_range(const Figure& figure) {
  Range range = {0, 0};
  for (const Panel& panel : figure.panels) {
    for (const Point& point : panel.series | std::views::join) {
      for (const double value : {point.y, point.low, point.high}) {
        range = {std::fmin(range.low, value), std::fmax(range.high, value)};
      }
    }
  }
  if (range.high - range.low < 0.01) range.high += 1;
  return range;
}

class PanelPainter {
 public:
  PanelPainter(Canvas& canvas, const Figure& figure, const Panel& panel, const Scale& scale,
               const Rectangle& area)
      : canvas_(&canvas), figure_(&figure), panel_(&panel), scale_(scale), area_(area) {}

  void draw() {
    if (figure_->marks != Marks::kHeat) draw_grid();
    draw_categories();
    for (std::size_t key = 0; key < panel_->series.size(); ++key) draw_series(key);
    if (figure_->marks != Marks::kHeat) mark_empty_places();
  }

 private:
  double slot_width() const { return area_.width / static_cast<double>(panel_->categories.size()); }
  double share_of(double value) const {
    return (value - scale_.range.low) / (scale_.range.high - scale_.range.low);
  }
  double x_of(double x) const {
    return area_.left +
           (panel_->categories.empty() ? share_of(x) * area_.width : (x + 0.5) * slot_width());
  }
  double y_of(double y) const { return area_.bottom() - (share_of(y) * area_.height); }

  // Marks stand side by side in their category; lines only just enough to part their whiskers.
  double pitch() const {
    if (panel_->categories.empty()) return 0;
    const auto keys = static_cast<double>(figure_->keys.size());
    return figure_->marks == Marks::kLines ? std::min(2.5, 0.5 * slot_width() / keys)
                                           : std::min(18.0, 0.84 * slot_width() / keys);
  }
  double x_of(const Point& point, std::size_t key) const {
    const double middle = static_cast<double>(figure_->keys.size() - 1) / 2;
    return x_of(point.x) + ((static_cast<double>(key) - middle) * pitch());
  }

  void draw_grid() {
    for (const double tick : scale_.ticks()) {
      canvas_->line({area_.left, y_of(tick)}, {area_.right(), y_of(tick)},
                    tick == 0 ? kFaintInk : kGrid, 0.5);
      canvas_->text({area_.left - 4, y_of(tick)}, tick_label(tick),
                    {.size = kTickSize, .anchor = 1});
      if (panel_->categories.empty()) {
        canvas_->text({x_of(tick), area_.bottom() + 9}, tick_label(tick), {.size = kTickSize});
      }
    }
    if (panel_->categories.empty()) {
      canvas_->line({area_.left, area_.bottom()}, {area_.right(), area_.top}, kFaintInk, 0.5);
    }
  }

  // A size at which the text is no wider than a category.
  double size_to_fit(std::string_view text) const {
    return std::min(kTickSize,
                    kTickSize * 0.92 * slot_width() / canvas_->text_width(text, kTickSize));
  }

  // On two lines, at the space that makes them most alike, if it is too wide for one.
  std::vector<std::string> lines_of(const std::string& name) const {
    std::vector<std::string> best = {name};
    double size = size_to_fit(name);
    for (std::size_t gap = name.find(' '); gap != std::string::npos;
         gap = name.find(' ', gap + 1)) {
      const std::vector<std::string> two = {name.substr(0, gap), name.substr(gap + 1)};
      const double fitting = std::min(size_to_fit(two[0]), size_to_fit(two[1]));
      if (fitting > size) std::tie(best, size) = std::pair(two, fitting);
    }
    return best;
  }

  void draw_categories() {
    const auto names = mapped(panel_->categories, [this](auto& name) { return lines_of(name); });
    double size = kTickSize;
    for (const std::string& line : names | std::views::join)
      size = std::min(size, size_to_fit(line));
    for (std::size_t i = 0; i < names.size(); ++i) {
      double y = area_.bottom() + (names[i].size() == 1 ? 9 : 5.5);
      for (const std::string& line : names[i]) {
        canvas_->text({x_of(static_cast<double>(i)), y}, line, {.size = size});
        y += kTickSize;
      }
    }
  }

  void draw_series(std::size_t key) {
    if (figure_->marks == Marks::kHeat) {
      draw_heat_row(key);
      return;
    }
    const Point* previous = nullptr;
    for (const Point& point : panel_->series[key]) {
      if (std::isnan(point.y)) {
        previous = nullptr;
      } else if (figure_->marks == Marks::kLines) {
        draw_vertex(point, std::exchange(previous, &point), key);
      } else if (figure_->marks == Marks::kBars) {
        draw_bar(point, key);
      } else {
        draw_box(point, key);
      }
    }
  }

  void draw_whisker(const Point& point, double x, const Colour& colour, double cap) {
    if (std::isnan(point.low) || std::isnan(point.high)) return;
    canvas_->line({x, y_of(point.low)}, {x, y_of(point.high)}, colour, 0.6);
    for (const double end : {point.low, point.high}) {
      canvas_->line({x - cap, y_of(end)}, {x + cap, y_of(end)}, colour, 0.6);
    }
  }

  void draw_vertex(const Point& point, const Point* previous, std::size_t key) {
    const Colour& colour = figure_->keys[key].colour;
    const Place place = {x_of(point, key), y_of(point.y)};
    if (previous != nullptr) {
      canvas_->line({x_of(*previous, key), y_of(previous->y)}, place, colour, 1.1);
    }
    draw_whisker(point, place.x, colour, 1.2);
    canvas_->marker(place, key, colour);
  }

  Rectangle span_at(double x, double width, double from, double to) const {
    return {x - (width / 2), y_of(std::max(from, to)), width, std::abs(y_of(from) - y_of(to))};
  }

  void draw_bar(const Point& point, std::size_t key) {
    const double x = x_of(point, key);
    canvas_->fill(span_at(x, 0.92 * pitch(), 0, point.y), figure_->keys[key].colour);
    draw_whisker(point, x, kInk, 0.18 * pitch());
  }

  void draw_box(const Point& point, std::size_t key) {
    const Colour& colour = figure_->keys[key].colour;
    const double x = x_of(point, key);
    const Rectangle box = span_at(x, 0.8 * pitch(), point.box_low, point.box_high);
    draw_whisker(point, x, kFaintInk, 0.2 * pitch());
    canvas_->fill(box, colour);
    // White would hide a box that is little more than its median.
    canvas_->line({box.left, y_of(point.y)}, {box.right(), y_of(point.y)},
                  box.height > 4 ? contrast_to(colour) : kInk, 1);
    canvas_->outline(box, kInk, 0.4);
  }

  void draw_heat_row(std::size_t key) {
    const double height = area_.height / static_cast<double>(figure_->keys.size());
    const double top = area_.top + (static_cast<double>(key) * height);
    canvas_->text({area_.left - 4, top + (height / 2)}, figure_->keys[key].label,
                  {.size = kTickSize, .anchor = 1});
    for (const Point& point : panel_->series[key]) {
      const Rectangle cell = {x_of(point.x - 0.5) + 0.5, top + 0.5, slot_width() - 1, height - 1};
      const bool is_empty = std::isnan(point.y);
      const Colour colour = is_empty ? kPaper : heat_colour(point.y, scale_.range);
      canvas_->fill(cell, colour);
      if (is_empty) canvas_->outline(cell, kGrid, 0.5);
      canvas_->text(
          cell.centre(), is_empty ? "no data" : fmt::format("{:.1f}", point.y),
          {.size = size_to_fit("no data"), .colour = is_empty ? kFaintInk : contrast_to(colour)});
    }
  }

  void mark_empty_places() {
    std::vector<bool> is_filled(std::max<std::size_t>(panel_->categories.size(), 1));
    for (const Point& point : panel_->series | std::views::join) {
      if (std::isnan(point.y)) continue;
      is_filled.at(panel_->categories.empty() ? 0 : static_cast<std::size_t>(point.x)) = true;
    }
    const Place place = {area_.centre().x, area_.top + (0.38 * area_.height)};
    if (std::ranges::count(is_filled, true) == 0) {
      canvas_->text(place, "no data", {.size = kTickSize, .colour = kFaintInk});
      return;
    }
    for (std::size_t i = 0; i < is_filled.size(); ++i) {
      if (is_filled[i]) continue;
      canvas_->text({x_of(static_cast<double>(i)), place.y}, "no data",
                    {.size = size_to_fit("no data"), .colour = kFaintInk});
    }
  }

  Canvas* canvas_;
  const Figure* figure_;
  const Panel* panel_;
  Scale scale_;
  Rectangle area_;
};

}  // namespace

std::vector<double> Scale::ticks() const {
  std::vector<double> values;
  for (auto i = std::lround(range.low / step); i <= std::lround(range.high / step); ++i) {
    values.push_back(static_cast<double>(i) * step);
  }
  return values;
}

Scale scale_of(const Figure& figure) {
  constexpr double kMaxSteps = 6;
  const Range range = figure.y_range ? *figure.y_range : data_range(figure);
  const double least = (range.high - range.low) / kMaxSteps;
  const double unit = std::pow(10, std::floor(std::log10(least)));
  double step = 10 * unit;
  for (const double multiple : {5, 2, 1}) step = multiple * unit >= least ? multiple * unit : step;
  return {.range = {std::floor(range.low / step) * step, std::ceil(range.high / step) * step},
          .step = step};
}

std::string tick_label(double value) { return fmt::format("{:g}", value); }

void draw_panel(Canvas& canvas, const Figure& figure, const Panel& panel, const Scale& scale,
                const Rectangle& area) {
  PanelPainter(canvas, figure, panel, scale, area).draw();
}

}  // namespace kgprobe::plot
