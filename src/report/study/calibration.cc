#include "report/study/calibration.h"

#include <algorithm>
#include <utility>

#include "report/study/sections.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

constexpr std::size_t kBins = 10;

std::size_t bin_of(const Case& one) {
  return std::clamp<std::size_t>(static_cast<std::size_t>(std::ceil(one.top_probability() * kBins)),
                                 1, kBins) -
         1;
}

// Twins are one choice, with the sum of their probabilities.
double brier_score(const Case& one) {
  std::vector<double> errors = one.outcome->probs;
  errors[one.question->answer.value_or(0)] -= 1;
  for (const auto& group : one.question->twins) {
    for (const std::size_t twin : std::span(group).subspan(1)) {
      errors[group.front()] += std::exchange(errors[twin], 0);
    }
  }
  double score = 0;
  for (const double error : errors) score += error * error;
  return score;
}

struct Calibration {
  Estimate error;
  Estimate brier;
};

// `questions` counts them, in each resample too.
Calibration calibration_of(const Cases& keyed, const Estimate& questions) {
  Estimate gaps{0};
  for (const Cases& bin : calibration_bins(keyed)) {
    gaps = gaps +
           magnitude(bin.total([](auto& one) { return one.correct() - one.top_probability(); }));
  }
  Calibration calibration{.error = gaps / questions, .brier = keyed.mean(brier_score)};
  calibration.error.items = calibration.brier.items;
  return calibration;
}

}  // namespace

std::vector<Cases> calibration_bins(const Cases& cases) {
  return cases.where(&Case::has_key).grouped(kBins, bin_of);
}

Table calibration_table(Units units) {
  Table table{.name = "calibration",
              .title = "Calibration before and after each condition (× 100; lower is better)",
              .columns = {{"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"ece_before", "ECE before", Kind::kPercent},
                          {"ece", "ECE after", Kind::kPercent},
                          {"brier_before", "Brier before", Kind::kPercent},
                          {"brier", "Brier after", Kind::kPercent},
                          {"brier_change", "Brier change", Kind::kPercent}}};
  for (const Unit& unit : units) {
    const Cases keyed = Cases(unit).where(&Case::has_key);
    if (keyed.size() == 0 || unit.conditions.empty()) continue;
    TableSection& section =
        add_section(table, unit, {unit.conditions.begin(), unit.conditions.end()});
    Cases at_base = keyed.where([](const Case&) { return false; });
    Estimate questions;
    Calibration before;
    for (const Condition& condition : unit.conditions) {
      const Cases cases = Cases(unit, condition).where(&Case::has_key);
      // Most conditions have the same questions as the one before.
      if (!std::ranges::equal(cases, at_base, {}, &Case::question, &Case::question)) {
        at_base = keyed.where([&](auto& base) { return base.under(condition).has_value(); });
        questions = at_base.total([](const Case&) { return 1; });
        before = calibration_of(at_base, questions);
      }
      const Calibration after = calibration_of(cases, questions);
      section.rows.push_back({label(condition.name()), count(cases.size()), cell(before.error),
                              cell(after.error), cell(before.brier), cell(after.brier),
                              cell(after.brier - before.brier)});
    }
    section.notes.emplace_back(
        "ECE is over ten bins of the top probability. Chance alone raises it on few questions, and "
        "its interval more so. The Brier score sums over the choices, so its worst is 200.");
  }
  return table;
}

}  // namespace kgprobe
