#pragma once

#include <string>
#include <vector>

#include "kgprobe/report/table.h"

namespace kgprobe {

/// With fewer, a bootstrap interval is too narrow to be trusted.
constexpr std::size_t kFewestQuestions = 10;

enum class Verdict { kSupported, kContradicted, kInconclusive };
std::string_view verdict_name(Verdict verdict);

/// One effect that a claim needs to lie strictly between two bounds.
struct ClaimPart {
  std::string name;
  Estimate effect;
  double above = -HUGE_VAL;
  double below = HUGE_VAL;

  /// Supported if its interval is inside the bounds, and contradicted if none of it is.
  Verdict verdict() const;
};

struct Claim {
  std::string text;
  std::vector<ClaimPart> parts{};  ///< None if the records lack its conditions.

  /// Supported if every part is, and contradicted if any is.
  Verdict verdict() const;
};

inline ClaimPart positive(std::string name, Estimate effect) {
  return {.name = std::move(name), .effect = std::move(effect), .above = 0};
}

Table empty_claims_table(std::string name, std::string title);
/// A row for each part, and a note on the rule.
void add_claims(TableSection& section, const std::vector<Claim>& claims,
                std::string_view if_untested);

}  // namespace kgprobe
