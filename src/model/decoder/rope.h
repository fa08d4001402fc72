#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/config_reader.h"

namespace kgprobe {

/// Rotary position embedding, with the config's scaling applied.
struct Rope {
  /// One for each pair of a head's columns that turns. Those come first in each half of the head.
  std::vector<float> frequencies{};
  float gain = 1;  ///< YaRN's and LongRoPE's, on both queries and keys.
  /// Beyond this length, the scaling would change every angle of a text.
  std::optional<std::size_t> longest{};

  /// Writes the cosines of a position's angles, and then their sines.
  void write_row(std::int64_t position, std::span<float> row) const;
};

/// Takes a family's settings from wherever a version of transformers has put them. Some families
/// have another RoPE for their sliding layers.
Rope read_rope(const ConfigReader& settings, std::int64_t head_width, bool is_sliding);

}  // namespace kgprobe
