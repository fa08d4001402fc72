#include "report/claims.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/enum_names.h"
#include "report/cells.h"

namespace kgprobe {
namespace {

std::string bounds_text(const ClaimPart& part) {
  if (std::isinf(part.below)) return fmt::format("above {:g}", 100 * part.above);
  if (std::isinf(part.above)) return fmt::format("below {:g}", 100 * part.below);
  return fmt::format("{:g} to {:g}", 100 * part.above, 100 * part.below);
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"supported", "contradicted", "inconclusive"};
  return name_of(verdict, kNames);
}

Verdict ClaimPart::verdict() const {
  if (effect.items < kFewestQuestions) return Verdict::kInconclusive;
  const Interval interval = effect.interval();
  if (interval.low > above && interval.high < below) return Verdict::kSupported;
  if (interval.high <= above || interval.low >= below) return Verdict::kContradicted;
  return Verdict::kInconclusive;
}

Verdict Claim::verdict() const {
  if (std::ranges::count(parts, Verdict::kContradicted, &ClaimPart::verdict) > 0)
    return Verdict::kContradicted;
  const bool is_whole =
      std::ranges::count(parts, Verdict::kSupported, &ClaimPart::verdict) == std::ssize(parts);
  return is_whole && !parts.empty() ? Verdict::kSupported : Verdict::kInconclusive;
}

Table empty_claims_table(std::string name, std::string title) {
  return {.name = std::move(name),
          .title = std::move(title),
          .columns = {{"claim", "Claim"},
                      {"verdict", "Verdict"},
                      {"part", "Part"},
                      {"n", "N", Kind::kCount},
                      {"effect", "Effect", Kind::kPercent},
                      {"needs", "Needs"},
                      {"part_verdict", "This part"}}};
}

void add_claims(TableSection& section, const std::vector<Claim>& claims,
                std::string_view if_untested) {
  for (const Claim& claim : claims) {
    const Cell verdict = label(verdict_name(claim.verdict()));
    if (claim.parts.empty()) {
      section.rows.push_back({label(claim.text), verdict, label(if_untested), count(0), undefined(),
                              label(""), label("")});
    }
    for (const ClaimPart& part : claim.parts) {
      section.rows.push_back({label(claim.text), verdict, label(part.name),
                              count(part.effect.items), cell(part.effect), label(bounds_text(part)),
                              label(verdict_name(part.verdict()))});
    }
  }
  section.notes.push_back(fmt::format(
      "A part is supported if its whole interval is where it needs to be, and contradicted if none "
      "of it is. N is its smallest group, and must be {} or more.",
      kFewestQuestions));
}

}  // namespace kgprobe
