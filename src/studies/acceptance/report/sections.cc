#include "studies/acceptance/report/sections.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"

namespace kgprobe {

std::vector<std::string> reanalysis_notes(const Unit& unit) {
  std::vector<std::string> notes;
  if (unit.band_edges != BandEdges()) {
    notes.push_back(
        fmt::format("The mid band is from {} to {}.", unit.band_edges.low, unit.band_edges.high));
  }
  if (unit.aggregation != Aggregation::kMean) {
    notes.push_back(fmt::format("Statements are aggregated by \"{}\", not by their mean.",
                                name_of(unit.aggregation, kAggregationNames)));
  }
  return notes;
}

TableSection& add_section(Table& table, const Unit& unit, const Conditions& shown) {
  TableSection& section = table.sections.emplace_back(unit.section());
  section.aggregation = unit.unusual_aggregation();
  if (shown.empty()) return section;
  section.notes = reanalysis_notes(unit);
  constexpr std::array<std::string_view, 4> kQualifiers = {
      "use a sample of their statements", "have fewer noise statements than their condition names",
      "leave out statements that were beyond the model's window",
      "have no control for some of their real statements"};
  const Cases cases(unit, shown);
  std::array<std::size_t, kQualifiers.size()> found{};
  std::size_t unlisted = 0;
  float largest_bound = 0;
  for (const Case& one : cases) {
    const Outcome& outcome = *one.outcome;
    const float bound = std::max(outcome.unlisted_bound, one.question->base.unlisted_bound);
    unlisted += bound > 0 ? 1 : 0;
    largest_bound = std::max(largest_bound, bound);
    const std::array holds = {outcome.is_sampled(), outcome.lacks_noise, outcome.is_cut,
                              outcome.is_partly_matched};
    std::ranges::transform(found, holds, found.begin(), std::plus());
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found.at(i) == 0) continue;
    section.notes.push_back(
        fmt::format("{} of {} cases {}.", found.at(i), cases.size(), kQualifiers.at(i)));
  }
  if (unlisted > 0) {
    section.notes.push_back(fmt::format(
        "{} of {} cases have a letter that the server did not list; the mass left over bounds a "
        "probability's error at {:.3g} points.",
        unlisted, cases.size(), 100 * largest_bound));
  }
  if (unit.is_inexact()) section.notes.push_back(unit.precision_note());
  return section;
}

void note_chance(TableSection& section, const Cases& cases) {
  if (const double chance = cases.chance(); !std::isnan(chance))
    section.notes.push_back(fmt::format("Guessing has an accuracy of {:.1f}%.", 100 * chance));
}

Conditions conditions_in(Units units, const std::function<bool(const Condition&)>& is_wanted) {
  std::set<Condition> found;
  for (const Unit& unit : units) {
    std::ranges::copy_if(unit.conditions, std::inserter(found, found.end()), is_wanted);
  }
  return {found.begin(), found.end()};
}

bool is_rank_evidence(const Condition& condition) {
  return condition.is_from_paper() && condition.targets_a_rank();
}

bool is_gold_evidence(const Condition& condition) {
  return condition.is_from_paper() && condition.targets_the_answer();
}

std::vector<RankGroup> rank_groups(const Conditions& by_rank) {
  std::vector<RankGroup> groups;
  Conditions rivals;
  for (const Condition& condition : by_rank) {
    groups.push_back({fmt::format("{}", condition.amount), {condition}});
    if (condition.amount > 1) rivals.push_back(condition);
  }
  if (rivals.size() > 1) groups.push_back({"rivals", rivals});
  if (by_rank.size() > std::max<std::size_t>(rivals.size(), 1)) groups.push_back({"all", by_rank});
  return groups;
}

}  // namespace kgprobe
