#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/findings.h"
#include "report/table.h"

namespace kgprobe {

enum class Verdict { kSupported, kContradicted, kInconclusive };
std::string_view verdict_name(Verdict verdict);

/// One effect that a claim needs to lie strictly between two bounds.
struct ClaimPart {
  std::string name;
  Estimate effect;
  double above = -HUGE_VAL;
  double below = HUGE_VAL;
  std::string damage{};  ///< The skipped or cut cases that could explain the effect.
  std::string_view item = "question";

  /// Why it is not tested; empty if it is.
  std::string withheld() const { return damage.empty() ? shortage_of(effect.items, item) : damage; }
  /// Supported if its interval is inside the bounds, and contradicted if none of it is.
  Verdict verdict(double alpha) const;
};

struct Claim {
  std::string text;
  std::vector<ClaimPart> parts{};  ///< None if the records lack its conditions.

  /// Supported if every part is, and contradicted if any is.
  Verdict verdict(double alpha) const;
};

using Claims = std::vector<Claim>;

inline ClaimPart positive(std::string name, Estimate effect, std::string damage = "") {
  return {.name = std::move(name),
          .effect = std::move(effect),
          .above = 0,
          .damage = std::move(damage)};
}

/// Each unit's claims, and the level that all their verdicts take.
struct TestedClaims {
  std::vector<Claims> by_unit;
  double alpha = 0;
};

/// By Bonferroni, for all the parts that are tested.
double corrected_alpha(std::span<const Claims> of_units);

Table empty_claims_table(std::string name, std::string title);
/// A row for each part, and a note on the rule.
void add_claims(TableSection& section, const Claims& claims, double alpha,
                std::string_view if_untested);
/// Sentences that list the verdicts. `table` is where the parts are.
void add_verdicts(Findings& findings, const Claims& claims, double alpha, std::string_view table);

}  // namespace kgprobe
