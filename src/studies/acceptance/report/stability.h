#pragma once

#include "analysis/claims.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// A variant beside its original, on the questions of both.
struct VariantResult {
  struct ClaimVerdicts {
    std::size_t place = 0;  ///< Among the claims.
    std::string text;
    Verdict was{};
    Verdict now{};
  };

  std::string name;
  std::size_t questions = 0;
  Estimate band_kept;
  Estimate top_kept;
  Estimate accuracy;
  Estimate accuracy_change;
  std::vector<ClaimVerdicts> claims{};
};

/// One unit's variants.
using Stability = std::vector<VariantResult>;

/// For each unit, with the claims tested at `alpha`.
std::vector<Stability> measure_stability(Units units, double alpha);

Table stability_table(Units units, std::span<const Stability> stability);
Table claim_stability_table(Units units, std::span<const Stability> stability);
void add_stability(Findings& findings, const Stability& variants);
void add_claim_stability(Findings& findings, const Stability& variants);

}  // namespace kgprobe
