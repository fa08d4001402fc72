#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/strings.h"
#include "report/study/claims.h"
#include "report/study/sections.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

// For each of the unit's variants: the original and then the variant, on the questions of both.
std::vector<std::array<Unit, 2>> variants_of(Units units, std::size_t original) {
  std::vector<std::array<Unit, 2>> pairs;
  for (const Unit& unit : units) {
    if (unit.original == original) pairs.push_back(common_part(units[original], unit));
  }
  return pairs;
}

double keeps_top(const TopChoice& before, const TopChoice& after) {
  if (before.original_index && after.original_index) {
    return Case::as_number(before.original_index == after.original_index);
  }
  if (before.all_texts == 0 || before.all_texts != after.all_texts) return NAN;
  return Case::as_number(before.text == after.text);
}

void add_stability_row(TableSection& section, const Unit& original, const Unit& variant) {
  const Cases cases(variant);
  const auto before = [&](const Case& one) -> const QuestionResult& {
    return original.questions[one.question->slot];
  };
  const Estimate top_kept = cases.share(
      [&](auto& one) { return keeps_top(before(one).top_choice, one.question->top_choice); });
  const Estimate accuracy = cases.share(&Case::correct);
  section.rows.push_back(
      {label(variant.name.variant), count(cases.size()), cell(cases.share([&](auto& one) {
         return Case::as_number(before(one).band == one.question->band);
       })),
       cell(top_kept), cell(accuracy), cell(accuracy - Cases(original).share(&Case::correct))});
  if (top_kept.items < cases.size()) {
    section.notes.push_back(
        fmt::format("{}: the choices of {} cannot be matched to the original's; give those records "
                    "a choice_order.",
                    variant.name.variant, counted(cases.size() - top_kept.items, "question")));
  }
}

}  // namespace

Table stability_table(Units units) {
  Table table{.name = "stability",
              .title = "Stability of the base answer under other orders and wordings (%)",
              .columns = {{"compared", "Variant"},
                          {"n", "N", Kind::kCount},
                          {"band_kept", "Same band", Kind::kPercent},
                          {"top_kept", "Same top choice", Kind::kPercent},
                          {"accuracy", "Accuracy", Kind::kPercent},
                          {"accuracy_change", "Less the original's", Kind::kPercent}}};
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto pairs = variants_of(units, i);
    if (pairs.empty()) continue;
    TableSection& section = add_section(table, units[i], {});
    for (const auto& [original, variant] : pairs) add_stability_row(section, original, variant);
    note_chance(section, Cases(units[i]));
    if (const auto& precision = units[i].precision) section.notes.push_back(precision->sentence);
  }
  return table;
}

Table claim_stability_table(Units units) {
  Table table{.name = "claim-stability",
              .title = "The paper's claims under other orders and wordings",
              .columns = {{"claim", "Claim"},
                          {"compared", "Variant"},
                          {"n", "N", Kind::kCount},
                          {"original_verdict", "Original"},
                          {"verdict", "Variant's verdict"},
                          {"survives", "Same verdict"}}};
  std::optional<double> alpha;
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::map<std::size_t, std::vector<Row>> by_claim;
    for (const auto& [original, variant] : variants_of(units, i)) {
      if (!alpha) alpha = claims_alpha(units);
      const std::vector<Claim> before = test_claims(original);
      const std::vector<Claim> after = test_claims(variant);
      for (std::size_t claim = 0; claim < before.size(); ++claim) {
        if (before[claim].parts.empty()) continue;
        const Verdict was = before[claim].verdict(*alpha);
        const Verdict now = after[claim].verdict(*alpha);
        by_claim[claim].push_back({label(before[claim].text), label(variant.name.variant),
                                   count(variant.questions.size()), label(verdict_name(was)),
                                   label(verdict_name(now)), label(was == now ? "yes" : "no")});
      }
    }
    if (by_claim.empty()) continue;
    TableSection& section = add_section(table, units[i], {});
    for (auto& entry : by_claim) std::ranges::move(entry.second, std::back_inserter(section.rows));
    section.notes.emplace_back(
        "Both verdicts are on the N questions that the variant has, so the original's may be less "
        "certain than on all of them.");
  }
  return table;
}

}  // namespace kgprobe
