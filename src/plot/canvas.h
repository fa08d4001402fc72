#pragma once

#include <cairo/cairo.h>

#include <memory>
#include <string>
#include <vector>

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

/// In points, from the top left.
struct Place {
  double x = 0;
  double y = 0;
};

struct Rectangle {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  Place centre() const { return {left + (width / 2), top + (height / 2)}; }
};

struct TextStyle {
  double size = 7.5;
  double anchor = 0.5;  ///< The share of the text that lies before its place.
  Colour colour = kInk;
  double turn = 0;  ///< Anticlockwise, in degrees.
};

/// A white page. The only code that calls cairo.
class Canvas {
 public:
  Canvas(Format format, double width, double height);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  void line(Place from, Place to, const Colour& colour, double thickness);
  void fill(const Rectangle& area, const Colour& colour);
  void outline(const Rectangle& area, const Colour& colour, double thickness);
  /// Each `shape` looks different, so that series do not depend on colour alone.
  void marker(Place centre, std::size_t shape, const Colour& colour);
  /// Centred vertically on its place.
  void text(Place place, std::string_view words, const TextStyle& style);

  double text_width(std::string_view words, double size);
  /// Into three lines at most; what is still too long loses its middle.
  std::vector<std::string> wrap(std::string_view words, double size, double width);

  /// The file's bytes. Nothing more can be drawn.
  std::string finish();

 private:
  void use(const Colour& colour);
  void use(const std::string& family, double size);

  Format format_;
  std::string bytes_;
  std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface_;
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> context_;
};

}  // namespace kgprobe::plot
