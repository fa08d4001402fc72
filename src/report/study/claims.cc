#include "report/study/claims.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/study/sections.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

using Parts = std::vector<ClaimPart>;

constexpr double kALittle = 0.10;
constexpr double kNoMore = 0.02;
constexpr double kMost = 0.5;

Parts support_raises(const Unit& unit) {
  Parts parts;
  for (const Condition& support : unit.family("support")) {
    const Cases cases = Cases(unit, support).with_path();
    for (std::size_t band = 0; band < kBands.size(); ++band) {
      parts.push_back(positive(fmt::format("lift, {} band", kBands.at(band)),
                               cases.in_band(band).median(&Case::lift)));
    }
  }
  return parts;
}

// The least-squares slope of the medians.
Parts falls_with_rank(const Unit& unit) {
  std::vector<std::pair<double, Estimate>> medians;
  double rank_sum = 0;
  for (const Condition& rival : unit.family("rival")) {
    const Cases cases = Cases(unit, rival).with_path();
    // A rank that only a few questions have would make the whole slope inconclusive.
    if (cases.size() < kFewestQuestions && medians.size() >= 2) continue;
    medians.emplace_back(rival.amount, cases.median(&Case::acceptance));
    rank_sum += rival.amount;
  }
  if (medians.size() < 2) return {};
  Estimate fall{0};
  double squares = 0;
  for (const auto& [rank, median] : medians) {
    const double offset = rank - (rank_sum / static_cast<double>(medians.size()));
    // Less the first, so that equal medians give exactly 0.
    fall = fall - Estimate{offset} * (median - medians.front().second);
    squares += offset * offset;
  }
  return {positive("fall in acceptance for each rank", fall / Estimate{squares})};
}

Parts falls_with_confidence(const Unit& unit) {
  if (unit.family("rival").empty()) return {};
  const Cases cases = Cases(unit, unit.family("rival")).with_path();
  const auto in = [&](std::size_t band) { return cases.in_band(band).median(&Case::acceptance); };
  const Estimate mid = in(kMidBand);
  return {positive("acceptance, low less mid band", in(kLowBand)-mid),
          positive("acceptance, mid less high band", mid - in(kHighBand))};
}

// As one reads it off Table 2.
Estimate noise_drop(const Cases& cases) {
  return cases.median(&Case::confidence) - cases.median(&Case::robustness);
}

Parts noise_lowers(const Unit& unit) {
  const Conditions noise = unit.family("noise");
  if (noise.empty()) return {};
  return {
      {"drop under " + noise.front().name(), noise_drop(Cases(unit, noise.front())), 0, kALittle}};
}

Parts least_in_high_band(const Unit& unit) {
  const Conditions noise = unit.family("noise");
  if (noise.empty()) return {};
  const Cases cases(unit, noise.front());
  const Estimate high = noise_drop(cases.in_band(kHighBand));
  return {positive("drop, low less high band", noise_drop(cases.in_band(kLowBand)) - high),
          positive("drop, mid less high band", noise_drop(cases.in_band(kMidBand)) - high)};
}

Parts more_noise_does_no_more(const Unit& unit) {
  const Conditions noise = unit.family("noise");
  Parts parts;
  for (std::size_t i = 1; i < noise.size(); ++i) {
    const Cases cases =
        Cases(unit, noise[i]).where([&](auto& one) { return one.under(noise[0]).has_value(); });
    const Estimate before =
        cases.median([&](const Case& one) { return one.under(noise[0])->robustness(); });
    parts.push_back({.name = "further drop under " + noise[i].name(),
                     .effect = before - cases.median(&Case::robustness),
                     .below = kNoMore});
  }
  return parts;
}

Cases wrong_at_base(const Unit& unit) {
  return Cases(unit, unit.family("gold")).with_path().wrong_at_base();
}

Parts gold_rescues(const Unit& unit) {
  if (unit.family("gold").empty()) return {};
  return {{"wrong answers rescued", wrong_at_base(unit).mean(&Case::correct), kMost}};
}

Parts noise_washes_out(const Unit& unit) {
  const Conditions ratios = unit.family("gold+noise");
  if (ratios.empty() || unit.family("gold").empty()) return {};
  const Cases rescued = wrong_at_base(unit).where([](auto& one) { return one.correct() == 1; });
  const auto is_lost = [&](const Case& one) {
    const auto diluted = one.under(ratios.back());
    return diluted ? 1 - diluted->correct() : NAN;
  };
  return {{"rescues lost under " + ratios.back().name(), rescued.mean(is_lost), kMost}};
}

}  // namespace

std::vector<Claim> test_claims(const Unit& unit) {
  return {{"Support raises the top choice", support_raises(unit)},
          {"Rival acceptance falls with rank", falls_with_rank(unit)},
          {"Rival acceptance falls with confidence", falls_with_confidence(unit)},
          {"Noise lowers the top choice a little", noise_lowers(unit)},
          {"Noise does least in the high band", least_in_high_band(unit)},
          {"More noise does no more", more_noise_does_no_more(unit)},
          {"Gold rescues most wrong answers", gold_rescues(unit)},
          {"Noise washes that rescue out", noise_washes_out(unit)}};
}

Table claims_table(Units units) {
  Table table = empty_claims_table("claims", "The paper's claims, tested (points)");
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_from_paper);
    if (own.empty()) continue;
    TableSection& section = add_section(table, unit, own);
    add_claims(section, test_claims(unit), "its conditions are not in the records");
    section.notes.emplace_back(
        "Probabilities are compared by their medians, without the cases that have no path.");
  }
  return table;
}

}  // namespace kgprobe
