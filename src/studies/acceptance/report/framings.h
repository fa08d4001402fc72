#pragma once

#include "report/findings.h"
#include "studies/acceptance/report/cases.h"

// The paired effect of the user's own framings, against the plain conditions.
namespace kgprobe {

struct FramingEffect {
  std::string framing;
  Condition plain;
  Condition framed;
  Cases questions;  ///< Those that have both, at base.

  /// The framed condition's less the plain one's.
  Estimate mean_change(const Measure& measure, const Scale& scale) const;
};

std::vector<FramingEffect> framing_effects(const Unit& unit);
Table framings_table(Units units);
void add_framings(Findings& findings, const Unit& unit);

}  // namespace kgprobe
