#pragma once

#include <functional>

#include "report/table.h"
#include "studies/acceptance/report/cases.h"

// What every table of the study is put together from.
namespace kgprobe {

/// Starts a unit's section, with notes on whatever qualifies the conditions that it shows.
TableSection& add_section(Table& table, const Unit& unit, const Conditions& shown);

/// Adds a note with the accuracy of guessing on those cases, if any has an answer key.
void note_chance(TableSection& section, const Cases& cases);

/// How the unit's bands and aggregation differ from the paper's, in sentences.
std::vector<std::string> reanalysis_notes(const Unit& unit);

/// In order, from all the units.
Conditions conditions_in(Units units, const std::function<bool(const Condition&)>& is_wanted);

/// `support@1` and the rivals.
bool is_rank_evidence(const Condition& condition);
/// `gold` and its noise ratios.
bool is_gold_evidence(const Condition& condition);

/// Conditions that a row shows together.
struct RankGroup {
  std::string name;
  Conditions conditions;
};
/// Each rank alone, and then "rivals" and "all" where those pool several.
std::vector<RankGroup> rank_groups(const Conditions& by_rank);

}  // namespace kgprobe
