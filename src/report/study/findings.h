#pragma once

#include <string>
#include <vector>

#include "kgprobe/report/table.h"

namespace kgprobe {

/// What was found for one unit, in plain words.
struct Findings {
  std::string heading;
  std::string headline{};  ///< Which part of the lift dominates; empty without the controls.
  std::vector<std::string> sentences{};
};

/// For each unit but the variants of another. `tables` are the report's.
std::vector<Findings> find_in(Units units, std::span<const Table> tables);

}  // namespace kgprobe
