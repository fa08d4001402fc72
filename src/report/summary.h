#pragma once

#include <span>

#include "base/codec.h"
#include "report/table.h"

namespace kgprobe {

struct Headline {
  Estimate share;
  std::string damage{};  ///< Why a finding on it would be withheld, besides too few questions.
};

/// One unit's main measures, as shares, under one condition or none.
struct Headlines {
  std::string study;
  UnitName unit;
  std::string condition{};
  ByName<Headline> measures{};
};

/// In percent, with intervals.
std::string summary_json(std::span<const Headlines> all);

}  // namespace kgprobe
