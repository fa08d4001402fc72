#pragma once

#include <vector>

#include "analysis/cutoff.h"
#include "report/findings.h"
#include "studies/acceptance/report/cases.h"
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

/// The cases with an answer key, in ten bins of equal width by their top probability. A bin
/// includes its upper edge.
std::vector<Cases> calibration_bins(const Cases& cases);

/// The most passages that one of their prompts held.
std::size_t depth_reached(const Cases& cases);
Estimate retrieval_cutoff(const Cases& cases);
/// For each retriever, the least k at which its prompts held the most passages.
std::map<std::string, Condition> deepest_retrievals(const Unit& unit);

// The paired effect of the user's own framings, against the plain conditions.
struct FramingEffect {
  std::string framing;
  Condition plain;
  Condition framed;
  Cases questions;  ///< Those that have both, at base.

  /// The framed condition's less the plain one's.
  Estimate mean_change(const Measure& measure, const Scale& scale) const;
  /// In acceptance, or for a condition with no target in accuracy.
  Estimate main_change() const {
    return plain.has_target() ? mean_change(&Case::acceptance, kProbabilityChange)
                              : mean_change(&Case::correct, kShareChange);
  }
};

std::vector<FramingEffect> framing_effects(const Unit& unit);
Table framings_table(const Unit& unit);
void add_framings(Findings& findings, const Unit& unit);

}  // namespace kgprobe
