#include "plot/figure.h"

#include <algorithm>
#include <utility>

#include "base/escape.h"
#include "base/lists.h"
#include "base/strings.h"
#include "plot/panel.h"

namespace kgprobe::plot {
namespace {

using Marks = Figure::Marks;
using Lines = std::vector<std::string>;

// In points. The widths are those of one and of both columns of a conference paper.
constexpr double kNarrow = 252;
constexpr double kWide = 504;
constexpr double kMargin = 8;
constexpr double kTitleSize = 8;
constexpr double kLabelSize = 7.5;
constexpr double kLineHeight = 10;
constexpr double kAxisLabelRoom = 12;
constexpr double kTickRoom = 18;
constexpr double kSwatchRoom = 16;

bool is_crowded(const Figure& figure) {
  constexpr std::size_t kMostInOneColumn = 8;
  return figure.marks == Marks::kBars && std::ranges::any_of(figure.panels, [](const Panel& one) {
           return one.categories.size() > kMostInOneColumn;
         });
}

// Draws from the top down, and so learns its own height.
class FigurePainter {
 public:
  FigurePainter(Canvas& canvas, const Figure& figure)
      : canvas_(&canvas),
        figure_(&figure),
        scale_(scale_of(figure)),
        columns_(std::clamp<std::size_t>(figure.panels.size(), 1, figure.columns)),
        width_(columns_ == 1 && !is_crowded(figure) ? kNarrow : kWide) {}

  Place draw() {
    if (is_heat()) {
      draw_colour_bar();
    } else {
      draw_legend();
    }
    if (figure_->marks == Marks::kRows) {
      y_ += draw_rows(*canvas_, *figure_, {kMargin, y_, width_ - (2 * kMargin), 0});
    } else {
      for (std::size_t first = 0; first < figure_->panels.size(); first += columns_)
        draw_row(first);
    }
    for (const std::string& note : figure_->notes) {
      const Lines lines = canvas_->wrap(note, kLabelSize, width_ - (2 * kMargin));
      y_ += draw_lines({kMargin, y_}, lines, {.size = kLabelSize, .anchor = 0});
    }
    return {width_, std::ceil(y_ + (kMargin / 2))};
  }

 private:
  bool is_heat() const { return figure_->marks == Marks::kHeat; }

  // Returns their height.
  double draw_lines(Place top, const Lines& lines, const TextStyle& style) {
    double height = 0;
    for (const std::string& line : lines) {
      canvas_->text({top.x, top.y + height + (kLineHeight / 2)}, line, style);
      height += kLineHeight;
    }
    return height;
  }

  void draw_swatch(Place centre, std::size_t key) {
    const Colour& colour = figure_->keys[key].colour;
    if (figure_->marks != Marks::kLines) {
      canvas_->fill({centre.x - 4, centre.y - 3.5, 8, 7}, colour);
      return;
    }
    canvas_->line({centre.x - 6, centre.y}, {centre.x + 6, centre.y}, colour, 1.1);
    canvas_->marker(centre, key, colour);
  }

  void draw_legend() {
    constexpr double kGap = 8;
    double x = kMargin;
    double height = 0;
    for (std::size_t key = 0; key < figure_->keys.size(); ++key) {
      const Lines lines =
          canvas_->wrap(figure_->keys[key].label, kLabelSize, width_ - (2 * kMargin) - kSwatchRoom);
      double width = 0;
      for (const std::string& line : lines) {
        width = std::max(width, kSwatchRoom + canvas_->text_width(line, kLabelSize));
      }
      if (x + width > width_ - kMargin) {
        x = kMargin;
        y_ += std::exchange(height, 0);
      }
      draw_swatch({x + 6, y_ + (kLineHeight / 2)}, key);
      height = std::max(
          height, 1 + draw_lines({x + kSwatchRoom, y_}, lines, {.size = kLabelSize, .anchor = 0}));
      x += width + kGap;
    }
    y_ += height + 4;
  }

  void draw_colour_bar() {
    constexpr int kSlices = 60;
    const Rectangle bar = {(width_ - 150) / 2, y_ + kLineHeight + 2, 150, 6};
    draw_lines({width_ / 2, y_}, {figure_->y_label}, {.size = kLabelSize});
    const Range& range = scale_.range;
    for (int i = 0; i < kSlices; ++i) {
      // Each reaches to the end, so that no seams show between them.
      const double share = static_cast<double>(i) / kSlices;
      canvas_->fill({bar.left + (share * bar.width), bar.top, (1 - share) * bar.width, bar.height},
                    heat_colour(std::lerp(range.low, range.high, share + (0.5 / kSlices)), range));
    }
    for (const double tick : scale_.ticks()) {
      const double x = bar.left + (bar.width * (tick - range.low) / (range.high - range.low));
      canvas_->text({x, bar.bottom() + 6}, tick_label(tick), {.size = 6.5});
    }
    y_ = bar.bottom() + 16;
  }

  double left_room() const {
    if (!is_heat()) return kTickRoom + 6;
    double widest = 0;
    for (const Key& key : figure_->keys) {
      widest = std::max(widest, canvas_->text_width(key.label, kLabelSize));
    }
    return widest + 10;
  }

  void draw_row(std::size_t first) {
    const double start = is_heat() ? 0 : kAxisLabelRoom + 2;
    const double pitch = (width_ - start - kMargin) / static_cast<double>(columns_);
    const double usual_height = columns_ > 2 ? 90 : 125;
    Rectangle area = {start + left_room(), 0, pitch - left_room(),
                      is_heat() ? 13 * static_cast<double>(figure_->keys.size()) : usual_height};
    std::vector<Lines> titles;
    std::size_t tallest = 0;
    for (std::size_t i = first; i < std::min(first + columns_, figure_->panels.size()); ++i) {
      const Panel& panel = figure_->panels[i];
      titles.push_back(canvas_->wrap(panel.title, kTitleSize, area.width + 10));
      for (std::string& line : canvas_->wrap(panel.subtitle, kTitleSize, area.width + 10))
        titles.back().push_back(std::move(line));
      tallest = std::max(tallest, titles.back().size());
    }
    area.top = y_ + (static_cast<double>(tallest) * kLineHeight) + 5;
    if (!is_heat()) {
      canvas_->text({kMargin, area.centre().y}, figure_->y_label, {.size = kLabelSize, .turn = 90});
    }
    for (std::size_t i = 0; i < titles.size(); ++i) {
      draw_lines({area.centre().x, y_}, titles[i], {.size = kTitleSize});
      draw_panel(*canvas_, *figure_, figure_->panels[first + i], scale_, area);
      canvas_->text({area.centre().x, area.bottom() + kTickRoom + 4}, figure_->x_label,
                    {.size = kLabelSize});
      area.left += pitch;
    }
    y_ = area.bottom() + kTickRoom + kAxisLabelRoom + 4;
  }

  Canvas* canvas_;
  const Figure* figure_;
  Scale scale_;
  std::size_t columns_;
  double width_;
  double y_ = kMargin / 2;
};

// cairo draws letters as outlines, so a screen reader or a search would find nothing else.
void describe_svg(std::string& svg, const Figure& figure) {
  std::string description;
  for (const Panel& panel : figure.panels) description += panel.title + ' ' + panel.subtitle + ". ";
  if (figure.marks == Marks::kRows)
    description += join(figure.panels.front().categories, ". ") + ". ";
  for (const Key& key : figure.keys) description += key.label + ". ";
  for (const std::string& note : figure.notes) description += note + ' ';
  svg.insert(svg.find('>', svg.find("<svg")) + 1, "\n<title>" + escape_html(figure.caption) +
                                                      "</title>\n<desc>" +
                                                      escape_html(description) + "</desc>");
}

}  // namespace

std::string render(const Figure& figure, Format format) {
  Canvas scratch(Format::kPng, 1, 1);
  const Place size = FigurePainter(scratch, figure).draw();
  Canvas canvas(format, size.x, size.y);
  FigurePainter(canvas, figure).draw();
  std::string bytes = canvas.finish();
  if (format == Format::kSvg) describe_svg(bytes, figure);
  return bytes;
}

Point point_at(std::size_t x, const Estimate& estimate, double scale) {
  const Interval interval = estimate.interval();
  return {static_cast<double>(x), scale * estimate.value, scale * interval.low,
          scale * interval.high};
}

void put(Figure& figure, const Panel& panel, const std::string& key, const std::string& category,
         const Estimate& estimate, double scale) {
  const auto identity = [](const Panel& one) { return one.title + '\n' + one.subtitle; };
  Panel& own = figure.panels[place_of(figure.panels, panel, identity)];
  const std::size_t series =
      place_of(figure.keys, {key, distinct_colour(figure.keys.size())}, &Key::label);
  own.series.resize(std::max(own.series.size(), series + 1));
  own.series[series].push_back(point_at(place_of(own.categories, category), estimate, scale));
}

}  // namespace kgprobe::plot
