#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "stats/estimate.h"

// Figures as plain data, and their drawing. Nothing here knows about a study.
namespace kgprobe::plot {

struct Colour {
  double red = 0;
  double green = 0;
  double blue = 0;
};

/// From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
/// After eight they repeat, with other markers.
Colour distinct_colour(std::size_t index);
/// For series with an order: from dark to light, and apart from the vermilion `distinct_colour(1)`.
Colour ordered_colour(std::size_t index, std::size_t count);

/// A point whose `y` is NaN is not drawn, and breaks its line.
struct Point {
  double x = 0;  ///< A category's index, if its panel has categories.
  double y = NAN;
  double low = NAN;  ///< The ends of its whisker.
  double high = NAN;
  double box_low = NAN;
  double box_high = NAN;
};

struct Panel {
  std::string title;
  /// With none, x has the range of y, and the diagonal is drawn.
  std::vector<std::string> categories{};
  /// One for each of the figure's keys, or fewer.
  std::vector<std::vector<Point>> series{};
  std::string subtitle{};
};

struct Key {
  std::string label;
  Colour colour{};
};

struct Range {
  double low = 0;
  double high = 100;
};

/// Panels that share their axes and their legend.
struct Figure {
  /// In a heat map the keys name the rows, and y is the colour. Rows are one panel's bars on their
  /// sides, from 0 to 100, under their categories' names, which may be long.
  enum class Marks { kLines, kBars, kBoxes, kHeat, kRows };

  std::string name;     ///< Its files' stem.
  std::string caption;  ///< Not drawn, since a paper sets its own.
  Marks marks = Marks::kLines;
  std::string x_label{};
  std::string y_label{};
  std::optional<Range> y_range = Range();  ///< Without one, it spans the data and 0.
  std::size_t columns = 2;                 ///< At most.
  std::vector<Key> keys{};
  std::vector<Panel> panels{};
  std::vector<std::string> notes{};  ///< Drawn under it.
};

enum class Format { kSvg, kPdf, kPng };

/// The file's bytes, which are the same each time.
std::string render(const Figure& figure, Format format);

/// A share or a change, in percent unless the scale says otherwise, with its interval.
Point point_at(std::size_t x, const Estimate& estimate, double scale = 100);
/// Adds a point, and its panel, key and category if they are new.
void put(Figure& figure, const Panel& panel, const std::string& key, const std::string& category,
         const Estimate& estimate, double scale = 100);

}  // namespace kgprobe::plot
