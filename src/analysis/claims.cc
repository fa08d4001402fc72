#include "analysis/claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/strings.h"
#include "report/table.h"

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

Verdict ClaimPart::verdict(double alpha) const {
  if (!withheld().empty()) return Verdict::kInconclusive;
  const Interval interval = effect.interval(alpha);
  if (interval.low > above && interval.high < below) return Verdict::kSupported;
  if (interval.high <= above || interval.low >= below) return Verdict::kContradicted;
  return Verdict::kInconclusive;
}

Verdict Claim::verdict(double alpha) const {
  const auto parts_that_are = [&](Verdict verdict) {
    return std::ranges::count_if(parts, [&](auto& part) { return part.verdict(alpha) == verdict; });
  };
  if (parts_that_are(Verdict::kContradicted) > 0) return Verdict::kContradicted;
  const bool is_whole = !parts.empty() && parts_that_are(Verdict::kSupported) == std::ssize(parts);
  return is_whole ? Verdict::kSupported : Verdict::kInconclusive;
}

double corrected_alpha(std::span<const Claims> of_units) {
  std::ptrdiff_t tests = 0;
  for (const Claims& claims : of_units) {
    for (const Claim& claim : claims)
      tests += std::ranges::count(claim.parts, "", &ClaimPart::withheld);
  }
  return kVerdictAlpha / static_cast<double>(std::max<std::ptrdiff_t>(tests, 1));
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
                      {"part_verdict", "This part"},
                      {"corrected_low", "Corrected from", Kind::kExactPercent},
                      {"corrected_high", "To", Kind::kExactPercent},
                      {"withheld", "Why not tested"}}};
}

void add_claims(TableSection& section, const Claims& claims, double alpha,
                std::string_view if_untested) {
  for (const Claim& claim : claims) {
    const Cell verdict = label(verdict_name(claim.verdict(alpha)));
    if (claim.parts.empty()) {
      section.rows.push_back({label(claim.text), verdict, label(""), count(0), undefined(),
                              label(""), label(""), undefined(), undefined(), label(if_untested)});
    }
    for (const ClaimPart& part : claim.parts) {
      const Interval tested = part.withheld().empty() ? part.effect.interval(alpha) : Interval();
      section.rows.push_back({label(claim.text), verdict, label(part.name),
                              count(part.effect.items), cell(part.effect), label(bounds_text(part)),
                              label(verdict_name(part.verdict(alpha))), cell({tested.low}),
                              cell({tested.high}), label(part.withheld())});
    }
  }
  section.notes.push_back(fmt::format(
      "A part is supported if its whole corrected interval is where it needs to be, and "
      "contradicted if none of it is. The correction is Bonferroni's, for the {} tested in this "
      "table. N is a part's smallest group.",
      counted(std::lround(kVerdictAlpha / alpha), "part")));
}

void add_verdicts(Findings& findings, const Claims& claims, double alpha, std::string_view table) {
  const auto is_tested = [](const ClaimPart& part) { return part.withheld().empty(); };
  std::map<std::string_view, std::vector<std::string>> by_verdict;
  for (const Claim& claim : claims) {
    by_verdict[std::ranges::any_of(claim.parts, is_tested) ? verdict_name(claim.verdict(alpha))
                                                           : "untested"]
        .push_back(ascii_lower(claim.text));
  }
  for (const std::string_view verdict : {"supported", "contradicted", "inconclusive", "untested"}) {
    const std::vector<std::string>& texts = by_verdict[verdict];
    if (texts.empty()) continue;
    findings.sentences.push_back(
        verdict == "untested"
            ? fmt::format(
                  "These records cannot test {} of the paper's claims; the table {} says why.",
                  texts.size(), table)
            : fmt::format("Of the paper's claims, {} {} {}: {}.", texts.size(),
                          texts.size() == 1 ? "is" : "are", verdict, join(texts, "; ")));
  }
}

}  // namespace kgprobe
