#pragma once

#include <string>
#include <vector>

#include "kgprobe/report/unit.h"

namespace kgprobe {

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

/// Every claim of the paper, always in the same order.
std::vector<Claim> test_claims(const Unit& unit);

}  // namespace kgprobe
