#pragma once

#include <span>

#include "base/codec.h"
#include "report/table.h"

namespace kgprobe {

/// One unit's main measures, as shares, under one condition or none.
struct Headlines {
  std::string study;
  UnitName unit;
  std::string condition{};
  ByName<Estimate> measures{};
  ByName<std::string> damage{};  ///< Why a finding on that measure would be withheld, if it would.
};

/// In percent, with intervals.
std::string summary_json(std::span<const Headlines> all);

}  // namespace kgprobe
