#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/strings.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

double keeps_top(const TopChoice& before, const TopChoice& after) {
  if (before.original_index && after.original_index) {
    return Case::as_number(before.original_index == after.original_index);
  }
  if (before.all_texts == 0 || before.all_texts != after.all_texts) return NAN;
  return Case::as_number(before.text == after.text);
}

VariantResult compare_variant(const Unit& original, const Unit& variant, double alpha) {
  const Cases cases(variant);
  const auto before = [&](const Case& one) -> const QuestionResult& {
    return original.questions[one.question->slot];
  };
  const Estimate accuracy = cases.share(&Case::correct);
  VariantResult result{.name = variant.name.variant,
                       .questions = cases.size(),
                       .band_kept = cases.share([&](auto& one) {
                         return Case::as_number(before(one).band == one.question->band);
                       }),
                       .top_kept = cases.share([&](auto& one) {
                         return keeps_top(before(one).top_choice, one.question->top_choice);
                       }),
                       .accuracy = accuracy,
                       .accuracy_change = accuracy - Cases(original).share(&Case::correct)};
  const Claims was = test_claims(original);
  const Claims now = test_claims(variant);
  for (std::size_t i = 0; i < was.size(); ++i) {
    if (!was[i].parts.empty())
      result.claims.push_back({i, was[i].text, was[i].verdict(alpha), now[i].verdict(alpha)});
  }
  return result;
}

}  // namespace

std::vector<Stability> measure_stability(Units units, double alpha) {
  std::vector<Stability> all(units.size());
  for (const Unit& unit : units) {
    if (!unit.original) continue;
    const auto [original, variant] = common_part(units[*unit.original], unit);
    all[*unit.original].push_back(compare_variant(original, variant, alpha));
  }
  return all;
}

Table stability_table(Units units, std::span<const Stability> stability) {
  Table table{.name = "stability",
              .title = "Stability of the base answer under other orders and wordings (%)",
              .columns = {{"compared", "Variant"},
                          {"n", "N", Kind::kCount},
                          {"band_kept", "Same band", Kind::kPercent},
                          {"top_kept", "Same top choice", Kind::kPercent},
                          {"accuracy", "Accuracy", Kind::kPercent},
                          {"accuracy_change", "Less the original's", Kind::kPercent}}};
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (stability[i].empty()) continue;
    TableSection& section = add_section(table, units[i], {});
    for (const VariantResult& one : stability[i]) {
      section.rows.push_back({label(one.name), count(one.questions), cell(one.band_kept),
                              cell(one.top_kept), cell(one.accuracy), cell(one.accuracy_change)});
      if (one.top_kept.items == one.questions) continue;
      section.notes.push_back(
          fmt::format("{}: the choices of {} cannot be matched to the original's; give those "
                      "records a choice_order.",
                      one.name, counted(one.questions - one.top_kept.items, "question")));
    }
    note_chance(section, Cases(units[i]));
    if (units[i].is_inexact()) section.notes.push_back(units[i].precision_note());
  }
  return table;
}

Table claim_stability_table(Units units, std::span<const Stability> stability) {
  Table table{.name = "claim-stability",
              .title = "The paper's claims under other orders and wordings",
              .columns = {{"claim", "Claim"},
                          {"compared", "Variant"},
                          {"n", "N", Kind::kCount},
                          {"original_verdict", "Original"},
                          {"verdict", "Variant's verdict"},
                          {"survives", "Same verdict"}}};
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::map<std::size_t, std::vector<Row>> by_claim;
    for (const VariantResult& variant : stability[i]) {
      for (const auto& [place, text, was, now] : variant.claims) {
        by_claim[place].push_back({label(text), label(variant.name), count(variant.questions),
                                   label(verdict_name(was)), label(verdict_name(now)),
                                   label(was == now ? "yes" : "no")});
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

void add_stability(Findings& findings, const Stability& variants) {
  const auto range_of = [&](Estimate VariantResult::* share) {
    Interval range;
    for (const VariantResult& variant : variants) {
      const double value = 100 * (variant.*share).value;
      range = {std::fmin(range.low, value), std::fmax(range.high, value)};
    }
    if (std::isnan(range.low)) return std::string("an unknown share");
    return range.low == range.high ? fmt::format("{:.0f}%", range.low)
                                   : fmt::format("{:.0f}% to {:.0f}%", range.low, range.high);
  };
  if (variants.empty()) return;
  const std::size_t fewest =
      std::ranges::min_element(variants, {}, &VariantResult::questions)->questions;
  if (!findings.admits("other orders and wordings", fewest)) return;
  findings.say(
      "Under {} of the order or the wording, on at least {} questions, {} keep their "
      "band, and {} their top choice.",
      counted(variants.size(), "variant"), fewest, range_of(&VariantResult::band_kept),
      range_of(&VariantResult::top_kept));
}

void add_claim_stability(Findings& findings, const Stability& variants) {
  std::map<std::size_t, std::string> changed;
  bool is_any_decided = false;
  for (const VariantResult& variant : variants) {
    for (const auto& [place, text, was, now] : variant.claims) {
      if (was != now) changed[place] = ascii_lower(text);
      is_any_decided |= was != Verdict::kInconclusive;
    }
  }
  if (changed.empty() && !is_any_decided) return;
  const auto texts = changed | std::views::values;
  findings.sentences.push_back(changed.empty()
                                   ? "No claim's verdict changes under any variant."
                                   : "Under some variant, the verdict changes for: " +
                                         join({texts.begin(), texts.end()}, "; ") + '.');
}

}  // namespace kgprobe
