#pragma once

#include <string>
#include <vector>

#include "kgprobe/stats/bootstrap.h"

namespace kgprobe {

/// What was found for one unit, in plain words.
struct Findings {
  std::string heading;
  std::string headline{};  ///< For the top of the page; may be empty.
  std::vector<std::string> sentences{};
};

/// "42.6% (39.8 to 45.4)"
std::string in_words(const Estimate& estimate, std::string_view unit = "%");

}  // namespace kgprobe
