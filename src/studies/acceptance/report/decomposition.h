#pragma once

#include "studies/acceptance/report/sections.h"

namespace kgprobe {

/// Mean changes in the target's probability. The three parts add up to the lift.
struct LiftParts {
  Estimate lift;
  Estimate instruction;  ///< From the base to `empty`.
  Estimate naming;       ///< From there to `mention`.
  Estimate knowledge;    ///< From there to the real statements.
};

/// The support and rival conditions whose controls the unit has.
Conditions decomposable_conditions(const Unit& unit);
/// Their cases with a path, and with both controls.
Cases decomposable_cases(const Unit& unit, const Conditions& conditions);
LiftParts split_lift(const Cases& decomposable);
/// The size of one such case's largest part, whatever its sign.
double largest_part(const Case& real);

/// Mean changes in the top choice's probability. The two parts add up to the change.
struct NoiseParts {
  std::size_t cases = 0;
  Estimate change;
  Estimate instruction;  ///< From the base to `empty`.
  Estimate content;      ///< From there to the statements.
};

/// The noise and `near-miss` conditions, if the unit has `empty`.
Conditions decomposable_noise(const Unit& unit);
NoiseParts split_noise(const Cases& cases);

}  // namespace kgprobe
