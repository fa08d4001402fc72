#include "kgprobe/report/compare.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/error.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "report/study/named_numbers.h"
#include "report/study/sections.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

using Side = std::vector<const Unit*>;
using Pair = std::array<const Unit*, 2>;
using Trait = std::function<std::string(const Unit&)>;

std::string listed(const Side& side) {
  std::vector<std::string> headings;
  headings.reserve(side.size());
  for (const Unit* unit : side) headings.push_back(unit->name.heading());
  return join(headings, "; ");
}

// A trait has to match only if it tells one side's units apart.
std::vector<Pair> pair_units(const Side& a, const Side& b) {
  std::vector<Trait> traits = {[](auto& unit) { return unit.setting("name"); },
                               [](auto& unit) { return unit.name.dataset; },
                               [](auto& unit) { return unit.name.variant; }};
  std::erase_if(traits, [&](const Trait& trait) {
    const auto is_uniform = [&](const Side& side) {
      return std::ranges::all_of(
          side, [&](const Unit* unit) { return trait(*unit) == trait(*side.front()); });
    };
    return is_uniform(a) && is_uniform(b);
  });
  std::vector<Pair> pairs;
  std::set<const Unit*> paired;
  bool is_ambiguous = false;
  for (const Unit* first : a) {
    for (const Unit* second : b) {
      if (std::ranges::any_of(traits, [&](auto& trait) { return trait(*first) != trait(*second); }))
        continue;
      is_ambiguous |= paired.contains(first) || paired.contains(second);
      paired.insert({first, second});
      pairs.push_back({first, second});
    }
  }
  if (pairs.empty() || is_ambiguous) {
    throw InputError(
        fmt::format("cannot pair A ({}) with B ({}); name one model's folder or file for each",
                    listed(a), listed(b)));
  }
  Side unpaired;
  for (const Side* side : {&a, &b}) {
    std::ranges::copy_if(*side, std::back_inserter(unpaired),
                         [&](const Unit* unit) { return !paired.contains(unit); });
  }
  if (!unpaired.empty())
    log_warning("with nothing to compare with, these are left out: " + listed(unpaired));
  return pairs;
}

// Ids such as "1" and "2" are shared by data sets that have nothing else in common.
void require_same_questions(const std::array<Unit, 2>& both) {
  const auto& [a, b] = both;
  if (a.questions.empty()) {
    throw InputError(
        fmt::format("{} and {} have no question id in common; compare runs on the same questions",
                    a.name.heading(), b.name.heading()));
  }
  for (std::size_t i = 0; i < a.questions.size(); ++i) {
    const QuestionResult& first = a.questions[i];
    const QuestionResult& second = b.questions[i];
    if (first.ranking.size() == second.ranking.size() &&
        (a.name.variant != b.name.variant ||
         (first.answer == second.answer && !first.digest.contradicts(second.digest))))
      continue;
    throw InputError(fmt::format(
        "question {} has another text, other choices or another answer in {} than in {}; compare "
        "runs on the same questions",
        first.id, b.name.heading(), a.name.heading()));
  }
}

Table overall_table(Units units) {
  Table table{.name = "overall",
              .title = "",
              .columns = {{"condition", ""},
                          {"accuracy", "", Kind::kPercent},
                          {"top_probability", "", Kind::kPercent},
                          {"acceptance", "", Kind::kPercent},
                          {"lift", "", Kind::kPercent},
                          {"switch_rate", "", Kind::kPercent}}};
  for (const Unit& unit : units) {
    TableSection& section = add_section(table, unit, {});
    const Cases base(unit);
    section.rows.push_back({label("base"), cell(base.share(&Case::correct)),
                            cell(base.mean(&Case::confidence, kProbability)), undefined(),
                            undefined(), undefined()});
    for (const Condition& condition : unit.conditions) {
      const Cases cases = Cases(unit, condition).counted();
      section.rows.push_back({label(condition.name()), cell(cases.share(&Case::correct)),
                              undefined(), cell(cases.mean(&Case::acceptance, kProbability)),
                              cell(cases.mean(&Case::lift, kProbabilityChange)),
                              cell(cases.share(&Case::switched))});
    }
  }
  return table;
}

// Fills the last column from the differences before it.
void name_larger_sides(Table& table, double alpha) {
  const auto difference_in = [](const Row& row) -> const Estimate& {
    return row.at(row.size() - 2).numbers.front();
  };
  std::size_t tests = 0;
  for (const TableSection& section : table.sections) {
    tests += std::ranges::count_if(
        section.rows, [&](const Row& row) { return !difference_in(row).is_constant(); });
  }
  for (TableSection& section : table.sections) {
    for (Row& row : section.rows) {
      const Estimate& difference = difference_in(row);
      if (difference.is_constant()) continue;
      const Interval interval = difference.interval(alpha / static_cast<double>(tests));
      row.back().label = "unclear";
      if (interval.low > 0) row.back().label = "B";
      if (interval.high < 0) row.back().label = "A";
    }
    section.notes.push_back(fmt::format(
        "The larger side is named only if that holds after Bonferroni's correction for {}.",
        counted(tests, "difference")));
  }
}

// `both` has A's section and then B's, with the same rows.
void add_differences(TableSection& section, const Table& both, bool names_the_table) {
  const std::vector<NamedNumber> of_a = named_numbers(both, both.sections.front());
  const std::vector<NamedNumber> of_b = named_numbers(both, both.sections.back());
  for (std::size_t i = 0; i < of_a.size(); ++i) {
    const NamedNumber& number = of_a[i];
    const Estimate& other = of_b.at(i).estimate;
    if (std::isnan(number.estimate.value) && std::isnan(other.value)) continue;
    const Estimate difference = other - number.estimate;
    Row& row = section.rows.emplace_back(Row{label(number.row), label(number.measure),
                                             number.cell_of(number.estimate), number.cell_of(other),
                                             number.cell_of(difference), label("")});
    if (names_the_table) row.insert(row.begin(), label(both.name));
  }
}

std::string differing_settings(const Unit& a, const Unit& b) {
  std::set<std::string> keys;
  for (const Unit* unit : {&a, &b}) {
    for (const auto& entry : unit->settings) {
      if (a.setting(entry.first) != b.setting(entry.first)) keys.insert(entry.first);
    }
  }
  return keys.empty() ? "Their settings are the same."
                      : "Their settings differ in " + join({keys.begin(), keys.end()}, ", ") + '.';
}

TableSection start_section(const Pair& pair, std::size_t common) {
  const Unit* a = pair.front();
  const Unit* b = pair.back();
  const auto either = [&](std::string UnitName::* part) {
    const std::string& first = a->name.*part;
    const std::string& second = b->name.*part;
    return first == second ? first
                           : fmt::format("{} vs {}", first.empty() ? "-" : first,
                                         second.empty() ? "-" : second);
  };
  TableSection section{.unit = {either(&UnitName::model), either(&UnitName::dataset),
                                either(&UnitName::variant), either(&UnitName::shortfall)},
                       .notes = reanalysis_notes(*a),
                       .aggregation = a->aggregation};
  section.notes.push_back(fmt::format("A is {}, with {}. B is {}, with {}. They have {} in common.",
                                      a->name.heading(), counted(a->questions.size(), "question"),
                                      b->name.heading(), b->questions.size(), common));
  section.notes.push_back(differing_settings(*a, *b));
  section.notes.emplace_back("Each has its own bands and ranks.");
  return section;
}

}  // namespace

std::vector<Table> compare(const Side& a, const Side& b) {
  Table overall{.name = "compare",
                .title = "Paired differences over all bands (mean %)",
                .columns = {{"row", "Row"},
                            {"measure", "Measure"},
                            {"a", "A", Kind::kPercent},
                            {"b", "B", Kind::kPercent},
                            {"difference", "B less A", Kind::kPercent},
                            {"larger", "Larger"}}};
  Table by_cell{.name = "compare-tables",
                .title = "Paired differences in Tables 1 to 4 (%)",
                .columns = overall.columns};
  by_cell.columns.insert(by_cell.columns.begin(), {"table", "Table"});
  for (const Pair& pair : pair_units(a, b)) {
    const std::array<Unit, 2> both = common_part(*pair[0], *pair[1]);
    require_same_questions(both);
    TableSection start = start_section(pair, both[0].questions.size());
    note_chance(start, Cases(both[0]));
    add_differences(overall.sections.emplace_back(start), overall_table(both), false);
    TableSection& section = by_cell.sections.emplace_back(start);
    for (const Table& table : paper_tables(both)) add_differences(section, table, true);
  }
  for (Table* table : {&overall, &by_cell}) name_larger_sides(*table, kAlpha / 2);
  return {overall, by_cell};
}

}  // namespace kgprobe
