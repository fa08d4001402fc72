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

// Each side has the same questions, of units in which a question has the same slot.
struct Sides {
  Cases a;
  Cases b;
};

Paired pair_up(const Sides& sides, const Measure& measure, const Scale& scale) {
  const auto of = [&](const Cases& cases) {
    std::vector<double> values(cases.unit().size, NAN);
    for (const Case& one : cases) values[one.question->slot] = measure(one);
    return [by_slot = std::move(values)](const QuestionResult& one) { return by_slot[one.slot]; };
  };
  return paired(sides.a.unit(), of(sides.a), sides.b.unit(), of(sides.b), scale);
}

void add_measures(TableSection& section, std::string_view row, const Sides& sides) {
  const Paired acceptance = pair_up(sides, &Case::acceptance, kProbability);
  Paired lift = pair_up(sides, &Case::lift, kProbabilityChange);
  // From one start, the two differences are one quantity.
  const auto start = [](const Case& one) {
    return one.outcome->target ? one.question->base.probs[*one.outcome->target] : 0;
  };
  if (std::ranges::equal(sides.a, sides.b, {}, start, start))
    lift.difference = acceptance.difference;
  add_difference(section, row, "accuracy", pair_up(sides, &Case::correct, kShare));
  add_difference(section, row, "acceptance", acceptance);
  add_difference(section, row, "lift", lift);
  // The base cannot switch.
  const auto switched = [](const Case& one) {
    return one.outcome->condition == nullptr ? NAN : one.switched();
  };
  add_difference(section, row, "switch_rate", pair_up(sides, switched, kShare));
}

void note_reanalysis(TableSection& section, const Unit& unit) {
  const std::vector<std::string> notes = reanalysis_notes(unit);
  section.notes.insert(section.notes.begin(), notes.begin(), notes.end());
  section.aggregation = unit.unusual_aggregation();
}

// Two conditions, two retrievers at each depth that both have, or the base and a condition.
ByName<Sides> sides_named(const Unit& unit, const std::string& a, const std::string& b) {
  ByName<Sides> found;
  for (const Condition& first : unit.conditions) {
    const std::string name = first.name();
    if ((a == "base" && b == name) || (a == name && b == "base")) {
      const Cases own = tabled_cases(unit, first);
      found.emplace("all", a == name ? Sides{own, own.at_base()} : Sides{own.at_base(), own});
    }
    for (const Condition& second : unit.conditions) {
      const bool are_retrievers = first.retriever == a && second.retriever == b &&
                                  first.kind == second.kind && first.amount == second.amount;
      if (!are_retrievers && (name != a || second.name() != b)) continue;
      const Cases questions = paired_questions(unit, first, second);
      found.emplace(are_retrievers ? name.substr(name.rfind(':') + 1) : "all",
                    Sides{questions.under(first), questions.under(second)});
    }
  }
  return found;
}

}  // namespace

std::vector<Table> compare_units(const Unit& a, const Unit& b) {
  Table overall = empty_comparison("compare", "Paired differences over all bands (mean %)");
  Table by_cell = empty_comparison("compare-tables", "Paired differences in Tables 1 to 4 (%)");
  // Those tables have their own counts, which are compared too.
  std::erase_if(by_cell.columns, [](const Column& column) { return column.key == "n"; });
  by_cell.columns.insert(by_cell.columns.begin(), {"table", "Table"});
  TableSection start = paired_section(a, b);
  const std::array<Unit, 2> both = common_part(a, b);
  require_same_keys(both[0], both[1]);
  note_reanalysis(start, a);
  start.notes.emplace_back("Each has its own bands and ranks.");
  note_chance(start, Cases(both[0]));
  TableSection& main = overall.sections.emplace_back(start);
  const Sides bases{Cases(both[0]), Cases(both[1])};
  add_difference(main, "base", "accuracy", pair_up(bases, &Case::correct, kShare));
  add_difference(main, "base", "top_probability", pair_up(bases, &Case::confidence, kProbability));
  for (const Condition& one : both[0].conditions)
    add_measures(main, one.name(), {Cases(both[0], one).counted(), Cases(both[1], one).counted()});
  TableSection& section = by_cell.sections.emplace_back(start);
  for (const Table& table : paper_tables(both)) add_differences(section, table);
  return {overall, by_cell};
}

Table compare_parts(const Unit& unit, const std::string& a, const std::string& b) {
  Table table = empty_comparison("compare", "Paired differences between two conditions (mean %)");
  const ByName<Sides> pairs = sides_named(unit, a, b);
  if (pairs.empty()) return table;
  TableSection& section = table.sections.emplace_back(TableSection{.unit = unit.name});
  for (const auto& [row, sides] : pairs) add_measures(section, row, sides);
  section.notes.push_back(fmt::format("A is {}, and B is {}.", a, b));
  note_reanalysis(section, unit);
  note_chance(section, Cases(unit));
  return table;
}

}  // namespace kgprobe
