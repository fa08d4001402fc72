#include <algorithm>
#include <numbers>
#include <utility>

#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

constexpr std::size_t kBins = 10;
constexpr Scale kBrier{0, 2};
constexpr Scale kBrierChange{-2, 2};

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

// A bin's absolute gap is above 0 by chance alone. This is Stein's unbiased estimate of the true
// gap times a smoothed sign of the observed one: 0 on average if the bin is calibrated.
double debiased_gap(double gap, double deviation) {
  if (deviation == 0) return std::abs(gap);
  constexpr double kSharpness = 2;
  const double sign = kSharpness * gap / deviation / std::numbers::sqrt2;
  const double slope =
      kSharpness * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * std::exp(-sign * sign);
  return (gap * std::erf(sign)) - (deviation * slope);
}

Estimate calibration_error(const Cases& keyed) {
  if (keyed.size() == 0) return {.items = 0};
  const auto residual = [](const Case& one) { return one.correct() - one.top_probability(); };
  const auto size = static_cast<double>(keyed.size());
  double plain = 0;
  double debiased = 0;
  double squares = 0;
  for (const Cases& bin : calibration_bins(keyed)) {
    double gap = 0;
    double variance = 0;  // If it were calibrated.
    for (const Case& one : bin) {
      gap += residual(one);
      variance += one.top_probability() * (1 - one.top_probability());
      squares += residual(one) * residual(one);
    }
    plain += std::abs(gap) / size;
    debiased += debiased_gap(gap, std::sqrt(std::max(variance, 0.0))) / size;
  }
  debiased = std::max(debiased, 0.0);
  const Spread spread{std::max((squares / size) - (debiased * debiased), 0.0) / size, size};
  // Debiasing adds noise of its own, up to as much again where all of the gaps are chance.
  const Spread noisier{spread.variance * (plain > 0 ? 2 - (debiased / plain) : 1), size};
  // The debiased value errs low and the plain one high, so each takes its own side.
  return {
      .value = debiased, .items = keyed.size(), .scale = kProbability, .limits = [=](double alpha) {
        return Interval{mean_interval(debiased, noisier, kProbabilityChange, alpha).low,
                        mean_interval(plain, spread, kProbabilityChange, alpha).high};
      }};
}

}  // namespace

std::vector<Cases> calibration_bins(const Cases& cases) {
  return cases.where(&Case::has_key).grouped(kBins, bin_of);
}

Table calibration_table(const Unit& unit) {
  Table table{.name = "calibration",
              .title = "Calibration before and after each condition (× 100; lower is better)",
              .columns = {{"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"ece_before", "ECE before", Kind::kPercent},
                          {"ece", "ECE after", Kind::kPercent},
                          {"brier_before", "Brier before", Kind::kPercent},
                          {"brier", "Brier after", Kind::kPercent},
                          {"brier_change", "Brier change", Kind::kPercent}}};
  const Cases keyed = Cases(unit).where(&Case::has_key);
  if (keyed.size() == 0 || unit.conditions.empty()) return table;
  TableSection& section =
      add_section(table, unit, {unit.conditions.begin(), unit.conditions.end()});
  Cases at_base = keyed.where([](const Case&) { return false; });
  Estimate error_before{.items = 0};
  Estimate brier_before{.items = 0};
  for (const Condition& condition : unit.conditions) {
    const Cases cases = Cases(unit, condition).counted().where(&Case::has_key);
    // Many conditions have the same questions as the one before.
    if (!std::ranges::equal(cases, at_base, {}, &Case::question, &Case::question)) {
      at_base = cases.at_base();
      error_before = calibration_error(at_base);
      brier_before = at_base.mean(brier_score, kBrier);
    }
    const auto change = [](const Case& one) {
      return brier_score(one) - brier_score(one.at_base());
    };
    section.rows.push_back({label(condition.name()), count(cases.size()), cell(error_before),
                            cell(calibration_error(cases)), cell(brier_before),
                            cell(cases.mean(brier_score, kBrier)),
                            cell(cases.mean(change, kBrierChange))});
  }
  section.notes.emplace_back(
      "ECE is over ten bins of the top probability, less what chance alone would give. The Brier "
      "score sums over the choices, so its worst is 200.");
  return table;
}

}  // namespace kgprobe
