#include <fmt/format.h>

#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

using Parts = std::vector<ClaimPart>;

constexpr double kALittle = 0.10;
constexpr double kNoMore = 0.02;
constexpr double kMost = 0.5;

// The paper's claims are about its own amounts of noise.
constexpr double kLeastNoise = 10;
constexpr double kMaxNoise = 30;
constexpr double kWashingRatio = 5;

Parts support_raises(const Unit& unit) {
  Parts parts;
  for (const Condition& support : unit.family("support")) {
    const Cases cases = Cases(unit, support).with_path();
    const std::string damage = damage_to(unit, {support});
    for (std::size_t band = 0; band < kBands.size(); ++band) {
      parts.push_back(positive(fmt::format("lift, {} band", kBands.at(band)),
                               cases.in_band(band).median(&Case::lift, kProbabilityChange),
                               damage));
    }
  }
  return parts;
}

// The least-squares slope within one question, since questions differ in which ranks have a path.
double fall_by_rank(const Case& base, const Conditions& rivals) {
  std::vector<std::pair<double, double>> points;
  double rank_sum = 0;
  for (const Condition& rival : rivals) {
    const auto found = base.under(rival);
    if (!found || !found->has_path()) continue;
    points.emplace_back(rival.amount, found->acceptance());
    rank_sum += rival.amount;
  }
  if (points.size() < 2) return NAN;
  double fall = 0;
  double squares = 0;
  for (const auto& [rank, acceptance] : points) {
    const double offset = rank - (rank_sum / static_cast<double>(points.size()));
    fall -= offset * acceptance;
    squares += offset * offset;
  }
  return fall / squares;
}

Parts falls_with_rank(const Unit& unit) {
  const Conditions rivals = unit.family("rival");
  if (rivals.size() < 2) return {};
  const auto fall = [&](const Case& base) { return fall_by_rank(base, rivals); };
  return {positive("fall in acceptance for each rank", Cases(unit).median(fall, kProbabilityChange),
                   damage_to(unit, rivals))};
}

Parts falls_with_confidence(const Unit& unit) {
  const Conditions rivals = unit.family("rival");
  if (rivals.empty()) return {};
  const Cases cases = Cases(unit, rivals).with_path();
  const auto in = [&](std::size_t band) {
    return cases.in_band(band).median(&Case::acceptance, kProbability);
  };
  const Estimate mid = in(kMidBand);
  const std::string damage = damage_to(unit, rivals);
  return {positive("acceptance, low less mid band", in(kLowBand)-mid, damage),
          positive("acceptance, mid less high band", mid - in(kHighBand), damage)};
}

Conditions papers_noise(const Unit& unit) {
  return unit.conditions_where([](const Condition& one) {
    return one.is("noise") && one.amount >= kLeastNoise && one.amount <= kMaxNoise;
  });
}

// As one reads it off Table 2.
Estimate noise_drop(const Cases& cases) {
  return cases.median(&Case::confidence, kProbability) -
         cases.median(&Case::robustness, kProbability);
}

Parts noise_lowers(const Unit& unit) {
  const Conditions noise = papers_noise(unit);
  if (noise.empty()) return {};
  return {{"drop under " + noise[0].name(), noise_drop(noise_questions(unit).under(noise[0])), 0,
           kALittle, damage_to(unit, {noise[0]})}};
}

Parts least_in_high_band(const Unit& unit) {
  const Conditions noise = papers_noise(unit);
  if (noise.empty()) return {};
  const Cases cases = noise_questions(unit).under(noise[0]);
  const Estimate high = noise_drop(cases.in_band(kHighBand));
  const std::string damage = damage_to(unit, {noise[0]});
  return {positive("drop, low less high band", noise_drop(cases.in_band(kLowBand)) - high, damage),
          positive("drop, mid less high band", noise_drop(cases.in_band(kMidBand)) - high, damage)};
}

Parts more_noise_does_no_more(const Unit& unit) {
  const Conditions noise = papers_noise(unit);
  const Cases questions = noise_questions(unit);
  Parts parts;
  for (std::size_t i = 1; i < noise.size(); ++i) {
    const auto further_drop = [&](const Case& one) {
      const auto before = one.under(noise[0]);
      return before ? before->robustness() - one.robustness() : NAN;
    };
    parts.push_back({.name = "further drop under " + noise[i].name(),
                     .effect = questions.under(noise[i]).median(further_drop, kProbabilityChange),
                     .below = kNoMore,
                     .damage = damage_to(unit, {noise[0], noise[i]})});
  }
  return parts;
}

Cases wrong_at_base(const Unit& unit) {
  return gold_questions(unit).wrong_at_base().under(make_condition("gold"));
}

Parts gold_rescues(const Unit& unit) {
  if (unit.family("gold").empty()) return {};
  return {{.name = "wrong answers rescued",
           .effect = wrong_at_base(unit).share(&Case::correct),
           .above = kMost,
           .damage = damage_to(unit, unit.family("gold"))}};
}

Parts noise_washes_out(const Unit& unit) {
  const Condition diluted = make_condition("gold+noise", kWashingRatio);
  if (!unit.conditions.contains(diluted) || unit.family("gold").empty()) return {};
  const Cases rescued = wrong_at_base(unit).where([](auto& one) { return one.correct() == 1; });
  return {{.name = "rescues lost under " + diluted.name(),
           .effect = rescued.under(diluted).share([](auto& one) { return 1 - one.correct(); }),
           .above = kMost,
           .damage = damage_to(unit, {diluted})}};
}

}  // namespace

Claims test_claims(const Unit& unit) {
  return {{"Support raises the top choice", support_raises(unit)},
          {"Rival acceptance falls with rank", falls_with_rank(unit)},
          {"Rival acceptance falls with confidence", falls_with_confidence(unit)},
          {"Noise lowers the top choice a little", noise_lowers(unit)},
          {"Noise does least in the high band", least_in_high_band(unit)},
          {"More noise does no more", more_noise_does_no_more(unit)},
          {"Gold rescues most wrong answers", gold_rescues(unit)},
          {"Noise washes that rescue out", noise_washes_out(unit)}};
}

// A variant repeats its original's tests, so it does not add to their number.
TestedClaims test_claims(Units units) {
  TestedClaims tested;
  for (const Unit& unit : units)
    tested.by_unit.push_back(unit.original ? Claims() : test_claims(unit));
  tested.alpha = corrected_alpha(tested.by_unit);
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (units[i].original) tested.by_unit[i] = test_claims(units[i]);
  }
  return tested;
}

Table claims_table(Units units, const TestedClaims& claims) {
  Table table = empty_claims_table("claims", "The paper's claims, tested (points)");
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_from_paper);
    if (own.empty()) continue;
    TableSection& section = add_section(table, unit, own);
    add_claims(section, claims.by_unit[&unit - units.data()], claims.alpha,
               "its conditions are not in the records");
    section.notes.emplace_back(
        "Probabilities are compared by their medians, without the cases that have no path.");
  }
  return table;
}

}  // namespace kgprobe
