#pragma once

#include <stdexcept>

#include "report/summary.h"

namespace kgprobe {

/// A bound that a measure must meet, in percent.
struct Gate {
  std::string text;  ///< "followed <= 20"
  std::string measure;
  std::string relation;
  double bound = 0;
};

/// Throws InputError.
Gate parse_gate(const std::string& text);
/// Throws InputError for a measure that is not among the names.
void require_known_measures(std::span<const Gate> gates, const std::vector<std::string>& names);

/// The program exits with 3.
class GateMissed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws GateMissed unless each gate's measure is there, and meets it wherever it is. A measure
/// whose finding would be withheld meets nothing.
void enforce_gates(std::span<const Gate> gates, std::span<const Headlines> all);

}  // namespace kgprobe
