#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

// An export from before records had a digest shows no more than this.
void require_same_keys(const Unit& a, const Unit& b) {
  for (const QuestionResult& first : a.questions) {
    const QuestionResult& second = b.questions[first.slot];
    if (first.ranking.size() != second.ranking.size() ||
        (a.name.variant == b.name.variant && first.answer != second.answer))
      reject_other_question(first.id, a, b);
  }
}

Row condition_row(const std::string& name, const Cases& cases, bool shows_lift = true) {
  return {label(name),
          cell(cases.share(&Case::correct)),
          undefined(),
          cell(cases.mean(&Case::acceptance, kProbability)),
          shows_lift ? cell(cases.mean(&Case::lift, kProbabilityChange)) : undefined(),
          cell(cases.share(&Case::switched))};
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
      section.rows.push_back(condition_row(condition.name(), Cases(unit, condition).counted()));
    }
  }
  return table;
}

void note_reanalysis(TableSection& section, const Unit& unit) {
  const std::vector<std::string> notes = reanalysis_notes(unit);
  section.notes.insert(section.notes.begin(), notes.begin(), notes.end());
  section.aggregation = unit.unusual_aggregation();
}

// Two conditions, or two retrievers at each depth that both have.
std::vector<std::array<Condition, 2>> pair_conditions(const Unit& unit, const std::string& a,
                                                      const std::string& b) {
  std::vector<std::array<Condition, 2>> pairs;
  for (const Condition& first : unit.conditions) {
    for (const Condition& second : unit.conditions) {
      if ((first.name() == a && second.name() == b) ||
          (first.retriever == a && second.retriever == b && first.kind == second.kind &&
           first.amount == second.amount))
        pairs.push_back({first, second});
    }
  }
  return pairs;
}

}  // namespace

std::vector<Table> compare_units(const Unit& a, const Unit& b) {
  Table overall = empty_comparison("compare", "Paired differences over all bands (mean %)");
  Table by_cell = empty_comparison("compare-tables", "Paired differences in Tables 1 to 4 (%)");
  by_cell.columns.insert(by_cell.columns.begin(), {"table", "Table"});
  TableSection start = paired_section(a, b);
  const std::array<Unit, 2> both = common_part(a, b);
  require_same_keys(both[0], both[1]);
  note_reanalysis(start, a);
  start.notes.emplace_back("Each has its own bands and ranks.");
  note_chance(start, Cases(both[0]));
  add_differences(overall.sections.emplace_back(start), overall_table(both), false);
  TableSection& section = by_cell.sections.emplace_back(start);
  for (const Table& table : paper_tables(both)) add_differences(section, table, true);
  return {overall, by_cell};
}

Table compare_parts(const Unit& unit, const std::string& a, const std::string& b) {
  Table table = empty_comparison("compare", "Paired differences between two conditions (mean %)");
  const auto pairs = pair_conditions(unit, a, b);
  if (pairs.empty()) return table;
  Table both = overall_table({});
  both.sections.resize(2);
  std::vector<std::string> sizes;
  for (const auto& pair : pairs) {
    const Cases questions = paired_questions(unit, pair[0], pair[1]);
    sizes.push_back(std::to_string(questions.size()));
    const std::string name =
        pair[0].retriever == a ? pair[0].name().substr(pair[0].name().rfind(':') + 1) : "all";
    // For one target, the difference in lift is that in acceptance.
    const bool shows_lift = questions.count([&](const Case& base) {
      return base.question->find(pair[0])->target != base.question->find(pair[1])->target;
    }) > 0;
    for (std::size_t side = 0; side < 2; ++side)
      both.sections[side].rows.push_back(
          condition_row(name, questions.under(pair.at(side)), shows_lift));
  }
  TableSection& section = table.sections.emplace_back(TableSection{.unit = unit.name});
  section.notes.push_back(fmt::format("A is {}, and B is {}. The questions that have both are {}.",
                                      a, b, join(sizes, ", ")));
  note_reanalysis(section, unit);
  note_chance(section, Cases(unit));
  add_differences(section, both, false);
  return table;
}

}  // namespace kgprobe
