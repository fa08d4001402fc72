#pragma once

#include <vector>

#include "model/config_reader.h"

namespace kgprobe {

/// Rotary position embedding, with the config's scaling applied.
struct Rope {
  std::vector<float> frequencies;  ///< One for each pair of a head's columns.
  float gain = 1;                  ///< YaRN's, on both queries and keys.
  /// Dynamic scaling changes every angle with the length of the text, beyond the trained length.
  bool depends_on_length = false;

  /// Writes the cosines of a position's angles, and then their sines.
  void write_row(std::int64_t position, float* row) const;
};

/// Takes the settings from wherever a version of transformers has put them.
Rope read_rope(const ConfigReader& config, std::int64_t head_width, std::size_t trained_length);

}  // namespace kgprobe
