#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kgprobe::plot {

struct FontRun {
  std::string family;
  std::string text;
};

/// Splits a text by font, since cairo draws with only one. That is DejaVu Sans, but for a character
/// that it lacks and another of the system's fonts has.
std::vector<FontRun> font_runs(std::string_view text);

}  // namespace kgprobe::plot
