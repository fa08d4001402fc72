#pragma once

#include "analysis/unit.h"
#include "report/methods.h"

namespace kgprobe {

/// What was done with one unit, in sentences that do not name its model. Some may be empty.
struct UnitMethod {
  const UnitHead* unit;
  std::vector<std::string> sentences{};
  std::vector<const UnitHead*> variants{};
};

/// One for each group of units that had the same method. `aim` follows "We", as in "measured X".
std::vector<std::string> methods_paragraphs(const std::string& aim,
                                            std::span<const UnitMethod> methods);

}  // namespace kgprobe
