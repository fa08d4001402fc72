#include "plot/canvas.h"

#include <cairo/cairo-pdf.h>
#include <cairo/cairo-svg.h>

#include <algorithm>
#include <numbers>
#include <stdexcept>

#include "base/strings.h"
#include "plot/fonts.h"

namespace kgprobe::plot {
namespace {

cairo_status_t append(void* bytes, const unsigned char* data, unsigned int length) {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), length);
  return CAIRO_STATUS_SUCCESS;
}

double pixels_per_point(double height) {
  constexpr double kDotsPerInch = 200;
  constexpr double kTallestImage = 32'000;
  return std::min(kDotsPerInch / 72, kTallestImage / height);
}

cairo_surface_t* make_surface(Format format, double width, double height, std::string& bytes) {
  if (format == Format::kPng) {
    const double scale = pixels_per_point(height);
    return cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width * scale),
                                      static_cast<int>(height * scale));
  }
  if (format == Format::kSvg) {
    cairo_surface_t* surface = cairo_svg_surface_create_for_stream(append, &bytes, width, height);
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
    return surface;
  }
  cairo_surface_t* surface = cairo_pdf_surface_create_for_stream(append, &bytes, width, height);
  // pdfLaTeX warns of any later version, and a date would make each file differ.
  cairo_pdf_surface_restrict_to_version(surface, CAIRO_PDF_VERSION_1_5);
  cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
  return surface;
}

void check(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cannot draw a figure: ") + cairo_status_to_string(status));
}

}  // namespace

Canvas::Canvas(Format format, double width, double height)
    : format_(format),
      surface_(make_surface(format, width, height, bytes_), cairo_surface_destroy),
      context_(cairo_create(surface_.get()), cairo_destroy) {
  cairo_t* const context = context_.get();
  if (format == Format::kPng)
    cairo_scale(context, pixels_per_point(height), pixels_per_point(height));
  // Unhinted text has the same width in every format.
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(context, options);
  cairo_font_options_destroy(options);
  fill({0, 0, width, height}, kPaper);
}

void Canvas::use(const Colour& colour) {
  cairo_set_source_rgb(context_.get(), colour.red, colour.green, colour.blue);
}

void Canvas::use(const std::string& family, double size) {
  cairo_select_font_face(context_.get(), family.c_str(), CAIRO_FONT_SLANT_NORMAL,
                         CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(context_.get(), size);
}

void Canvas::line(Place from, Place to, const Colour& colour, double thickness) {
  use(colour);
  cairo_set_line_width(context_.get(), thickness);
  cairo_move_to(context_.get(), from.x, from.y);
  cairo_line_to(context_.get(), to.x, to.y);
  cairo_stroke(context_.get());
}

void Canvas::fill(const Rectangle& area, const Colour& colour) {
  use(colour);
  cairo_rectangle(context_.get(), area.left, area.top, area.width, area.height);
  cairo_fill(context_.get());
}

void Canvas::outline(const Rectangle& area, const Colour& colour, double thickness) {
  use(colour);
  cairo_set_line_width(context_.get(), thickness);
  cairo_rectangle(context_.get(), area.left, area.top, area.width, area.height);
  cairo_stroke(context_.get());
}

void Canvas::marker(Place centre, std::size_t shape, const Colour& colour) {
  struct Polygon {
    int corners;
    double first_corner;  // In turns.
    double radius;
  };
  static const std::vector<Polygon> kShapes = {
      {16, 0, 2.2}, {4, 0.125, 2.8}, {3, 0.75, 3}, {4, 0, 2.8}, {3, 0.25, 3}};
  const Polygon& polygon = kShapes[shape % kShapes.size()];
  for (int i = 0; i < polygon.corners; ++i) {
    const double angle =
        2 * std::numbers::pi * (polygon.first_corner + (static_cast<double>(i) / polygon.corners));
    cairo_line_to(context_.get(), centre.x + (polygon.radius * std::cos(angle)),
                  centre.y + (polygon.radius * std::sin(angle)));
  }
  cairo_close_path(context_.get());
  const bool is_hollow = (shape / kShapes.size()) % 2 == 1;
  use(is_hollow ? kPaper : colour);
  cairo_fill_preserve(context_.get());
  use(colour);
  cairo_set_line_width(context_.get(), is_hollow ? 0.9 : 0.2);
  cairo_stroke(context_.get());
}

double Canvas::text_width(std::string_view words, double size) {
  double width = 0;
  for (const FontRun& run : font_runs(printable(words))) {
    cairo_text_extents_t extents{};
    use(run.family, size);
    cairo_text_extents(context_.get(), run.text.c_str(), &extents);
    width += extents.x_advance;
  }
  return width;
}

void Canvas::text(Place place, std::string_view words, const TextStyle& style) {
  constexpr double kHalfOfACapital = 0.36;
  cairo_t* const context = context_.get();
  const double width = text_width(words, style.size);
  cairo_save(context);
  use(style.colour);
  cairo_translate(context, place.x, place.y);
  cairo_rotate(context, -style.turn * std::numbers::pi / 180);
  cairo_move_to(context, -style.anchor * width, kHalfOfACapital * style.size);
  for (const FontRun& run : font_runs(printable(words))) {
    use(run.family, style.size);
    cairo_show_text(context, run.text.c_str());
  }
  cairo_new_path(context);
  cairo_restore(context);
}

std::vector<std::string> Canvas::wrap(std::string_view words, double size, double width) {
  constexpr std::size_t kMaxLines = 3;
  std::vector<std::string> lines;
  for (std::string_view rest = trim(words); !rest.empty();) {
    std::size_t end = 0;
    next_character(rest, end);
    for (std::size_t next = end; next < rest.size(); end = next) {
      next_character(rest, next);
      if (text_width(rest.substr(0, next), size) > width) break;
    }
    const std::size_t gap = rest.substr(0, end).find_last_of(" /-");
    if (end < rest.size() && gap != std::string_view::npos) end = gap + 1;
    lines.emplace_back(trim(rest.substr(0, end)));
    rest = trim(rest.substr(end));
  }
  if (lines.size() > kMaxLines) return {lines.front(), "…", lines.back()};
  return lines;
}

std::string Canvas::finish() {
  check(cairo_status(context_.get()));
  if (format_ == Format::kPng)
    check(cairo_surface_write_to_png_stream(surface_.get(), append, &bytes_));
  cairo_surface_finish(surface_.get());
  check(cairo_surface_status(surface_.get()));
  return std::move(bytes_);
}

}  // namespace kgprobe::plot
