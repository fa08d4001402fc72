#include "report/study/claims.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/study/sections.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

using Parts = std::vector<ClaimPart>;

// With fewer, a bootstrap interval is too narrow to be trusted.
constexpr std::size_t kFewestQuestions = 10;
constexpr double kALittle = 0.10;
constexpr double kNoMore = 0.02;
constexpr double kMost = 0.5;

ClaimPart positive(std::string name, Estimate effect) {
  return {.name = std::move(name), .effect = std::move(effect), .above = 0};
}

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

std::string bounds_text(const ClaimPart& part) {
  if (std::isinf(part.below)) return fmt::format("above {:g}", 100 * part.above);
  if (std::isinf(part.above)) return fmt::format("below {:g}", 100 * part.below);
  return fmt::format("{:g} to {:g}", 100 * part.above, 100 * part.below);
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"supported", "contradicted", "inconclusive"};
  return kNames.at(static_cast<std::size_t>(verdict));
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
  Table table{.name = "claims",
              .title = "The paper's claims, tested (points)",
              .columns = {{"claim", "Claim"},
                          {"verdict", "Verdict"},
                          {"part", "Part"},
                          {"n", "N", Kind::kCount},
                          {"effect", "Effect", Kind::kPercent},
                          {"needs", "Needs"},
                          {"part_verdict", "This part"}}};
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_from_paper);
    if (own.empty()) continue;
    TableSection& section = add_section(table, unit, own);
    for (const Claim& claim : test_claims(unit)) {
      const Cell verdict = label(verdict_name(claim.verdict()));
      if (claim.parts.empty()) {
        section.rows.push_back({label(claim.text), verdict,
                                label("its conditions are not in the records"), count(0),
                                undefined(), label(""), label("")});
      }
      for (const ClaimPart& part : claim.parts) {
        section.rows.push_back({label(claim.text), verdict, label(part.name),
                                count(part.effect.items), cell(part.effect),
                                label(bounds_text(part)), label(verdict_name(part.verdict()))});
      }
    }
    section.notes.push_back(fmt::format(
        "A part is supported if its whole interval is where it needs to be, and contradicted if "
        "none "
        "of it is. N is its smallest group of questions, and must be {} or more. Probabilities are "
        "compared by their medians, without the cases that have no path.",
        kFewestQuestions));
  }
  return table;
}

}  // namespace kgprobe
