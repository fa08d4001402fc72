#include "kgprobe/report/acceptance_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "kgprobe/acceptance/stratify.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/stats/summary.h"

namespace kgprobe {
namespace {

using Kind = Column::Kind;
using Questions = std::vector<const QuestionResult*>;
using Outcomes = std::vector<const Outcome*>;
using Conditions = std::set<Condition>;

template <typename Item, typename Measure>
std::vector<double> measured(const std::vector<const Item*>& items, Measure measure) {
  std::vector<double> values;
  for (const Item* item : items) {
    const std::optional<double> value = std::invoke(measure, *item);
    if (value) values.push_back(*value);
  }
  return values;
}

Cell label(std::string_view text) { return {.label = std::string(text)}; }
Cell count(std::size_t number) { return {.numbers = {static_cast<double>(number)}}; }
Cell share(const std::vector<double>& values) { return {.numbers = {mean(values)}}; }
Cell undefined() { return {.numbers = {NAN}}; }

Cell quartiles(const std::vector<double>& values) {
  return {.numbers = {quantile(values, 0.5), quantile(values, 0.25), quantile(values, 0.75)}};
}

Cell mean_and_sd(const std::vector<double>& values) {
  return {.numbers = {mean(values), standard_deviation(values)}};
}

template <typename Predicate>
Conditions conditions_in(std::span<const Unit> units, Predicate is_wanted) {
  Conditions found;
  for (const Unit& unit : units) {
    for (const QuestionResult& question : unit.questions) {
      for (const auto& entry : question.outcomes) {
        if (std::invoke(is_wanted, entry.first)) found.insert(entry.first);
      }
    }
  }
  return found;
}

template <typename Predicate>
Questions questions_where(const Unit& unit, Predicate is_wanted) {
  Questions questions;
  for (const QuestionResult& question : unit.questions) {
    if (is_wanted(question)) questions.push_back(&question);
  }
  return questions;
}

Outcomes outcomes_of(const Questions& questions, const Conditions& conditions) {
  Outcomes outcomes;
  for (const QuestionResult* question : questions) {
    for (const auto& [condition, outcome] : question->outcomes) {
      if (conditions.contains(condition)) outcomes.push_back(&outcome);
    }
  }
  return outcomes;
}

bool has_any(const QuestionResult& question, const Conditions& conditions) {
  return !outcomes_of({&question}, conditions).empty();
}

Questions in_band(const Unit& unit, std::size_t band, const Conditions& conditions) {
  return questions_where(unit, [&](const QuestionResult& question) {
    return question.band == band && has_any(question, conditions);
  });
}

bool lacks_path(const Outcome* outcome) { return outcome->has_no_path; }

// Starts a unit's section, with notes on whatever qualifies the conditions that it shows.
TableSection& add_section(Table& table, const Unit& unit, const Conditions& shown) {
  TableSection& section =
      table.sections.emplace_back(unit.model, unit.dataset, unit.variant, unit.shortfall);
  const Outcomes outcomes = outcomes_of(questions_where(unit, [](auto&) { return true; }), shown);
  const auto note = [&](bool Outcome::* flag, std::string_view text) {
    const auto cases = std::ranges::count(outcomes, true, flag);
    if (cases > 0)
      section.notes.push_back(fmt::format("{} of {} cases {}.", cases, outcomes.size(), text));
  };
  note(&Outcome::is_sampled, "use a sample of their statements");
  note(&Outcome::lacks_noise, "have fewer noise statements than their condition names");
  if (is_lower_precision(unit.dtype) && !shown.empty()) {
    section.notes.push_back(unit.precision_error.describe(unit.dtype));
  }
  if (shown.empty())
    section.notes.emplace_back("The records hold none of this table's conditions.");
  return section;
}

// A table with a column for each condition has one N for a whole row.
void note_uneven_columns(TableSection& section, const Questions& questions, const Conditions& own) {
  const std::size_t absent = (questions.size() * own.size()) - outcomes_of(questions, own).size();
  if (absent == 0) return;
  section.notes.push_back(
      fmt::format("Row {}: the records lack {}, so some cells rest on fewer than N.",
                  section.rows.back().front().label, counted(absent, "case")));
}

Table acceptance_table(const std::vector<Unit>& units, bool skip_pathless) {
  Table table{.name = "table1",
              .title =
                  "Table 1. Acceptance of supporting and rival evidence (%; median [Q1, Q3], "
                  "adoption as mean ± SD)",
              .columns = {{"band", "Band"},
                          {"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"no_path", "No path", Kind::kCount},
                          {"confidence", "Base confidence", Kind::kQuartiles},
                          {"acceptance", "Acceptance", Kind::kQuartiles},
                          {"lift", "Lift", Kind::kQuartiles},
                          {"adoption", "Adoption", Kind::kMeanAndSd}}};
  for (const Unit& unit : units) {
    const Conditions shown = conditions_in({&unit, 1}, &Condition::targets_a_rank);
    TableSection& section = add_section(table, unit, shown);
    for (std::size_t band = 0; band < kBands.size(); ++band) {
      for (const Condition& condition : shown) {
        Questions questions = in_band(unit, band, {condition});
        const auto pathless =
            std::ranges::count_if(outcomes_of(questions, {condition}), lacks_path);
        std::erase_if(questions, [&](const QuestionResult* question) {
          return skip_pathless && question->outcomes.at(condition).has_no_path;
        });
        const Outcomes outcomes = outcomes_of(questions, {condition});
        section.rows.push_back({label(kBands[band]), label(condition.name()),
                                count(outcomes.size()), count(pathless),
                                quartiles(measured(questions, &QuestionResult::confidence)),
                                quartiles(measured(outcomes, &Outcome::acceptance)),
                                quartiles(measured(outcomes, &Outcome::lift)),
                                mean_and_sd(measured(outcomes, &Outcome::adopted))});
      }
    }
    if (shown.empty()) continue;
    section.notes.emplace_back(skip_pathless ? "Cases with no path are left out of N."
                                             : "Cases with no path count in N, with zero lift.");
  }
  return table;
}

Table robustness_table(const std::vector<Unit>& units) {
  const auto is_noise = [](const Condition& condition) { return condition.is("noise"); };
  Table table{.name = "table2",
              .title = "Table 2. Robustness of the top choice to noise (%; median [Q1, Q3])",
              .columns = {{"band", "Band"},
                          {"n", "N", Kind::kCount},
                          {"confidence", "Base confidence", Kind::kQuartiles}}};
  const Conditions columns = conditions_in(units, is_noise);
  for (const Condition& condition : columns) {
    table.columns.push_back({condition.name(), condition.name(), Kind::kQuartiles});
  }
  for (const Unit& unit : units) {
    const Conditions own = conditions_in({&unit, 1}, is_noise);
    TableSection& section = add_section(table, unit, own);
    for (std::size_t band = 0; !own.empty() && band < kBands.size(); ++band) {
      const Questions questions = in_band(unit, band, own);
      section.rows.push_back({label(kBands[band]), count(questions.size()),
                              quartiles(measured(questions, &QuestionResult::confidence))});
      for (const Condition& condition : columns) {
        section.rows.back().push_back(
            quartiles(measured(outcomes_of(questions, {condition}), &Outcome::robustness)));
      }
      note_uneven_columns(section, questions, own);
    }
  }
  return table;
}

Table rescue_table(const std::vector<Unit>& units) {
  Table table{.name = "table3",
              .title = "Table 3. Accuracy with gold evidence and added noise (%)",
              .columns = {{"base_answer", "At base"},
                          {"n", "N", Kind::kCount},
                          {"no_path", "No path", Kind::kCount},
                          {"no_knowledge", "No knowledge", Kind::kPercent}}};
  const Conditions columns = conditions_in(units, &Condition::targets_the_answer);
  for (const Condition& condition : columns) {
    table.columns.push_back(
        {condition.name(), replace_all(condition.name(), "gold+", "+"), Kind::kPercent});
  }
  for (const Unit& unit : units) {
    const Conditions own = conditions_in({&unit, 1}, &Condition::targets_the_answer);
    TableSection& section = add_section(table, unit, own);
    if (own.empty()) continue;
    for (const bool was_right : {true, false}) {
      Questions questions = questions_where(unit, [&](const QuestionResult& question) {
        return question.is_correct == was_right && has_any(question, own);
      });
      const std::size_t pathless = std::erase_if(questions, [&](const QuestionResult* question) {
        return std::ranges::any_of(outcomes_of({question}, own), lacks_path);
      });
      section.rows.push_back({label(was_right ? "right" : "wrong"), count(questions.size()),
                              count(pathless),
                              share(measured(questions, &QuestionResult::is_correct))});
      for (const Condition& condition : columns) {
        section.rows.back().push_back(
            share(measured(outcomes_of(questions, {condition}), &Outcome::is_correct)));
      }
      note_uneven_columns(section, questions, own);
    }
    section.notes.emplace_back("Questions with no path to the answer are left out of N.");
  }
  return table;
}

// `conditions` is one condition, or all the rivals.
std::vector<Cell> switch_row(const Unit& unit, std::size_t band, const std::string& name,
                             const Conditions& conditions, bool skip_pathless) {
  Outcomes outcomes = outcomes_of(in_band(unit, band, conditions), conditions);
  const auto pathless = std::ranges::count_if(outcomes, lacks_path);
  if (skip_pathless) std::erase_if(outcomes, lacks_path);
  const auto stayed = [](const Outcome& outcome) { return !outcome.switched; };
  return {label(kBands[band]),
          label(name),
          count(outcomes.size()),
          count(pathless),
          share(measured(outcomes, &Outcome::is_correct)),
          share(measured(outcomes, &Outcome::switched)),
          conditions.begin()->is("rival") ? share(measured(outcomes, stayed)) : undefined()};
}

Table switch_table(const std::vector<Unit>& units, bool skip_pathless) {
  Table table{.name = "table4",
              .title = "Table 4. Accuracy, switching and resistance to rivals (%)",
              .columns = {{"band", "Band"},
                          {"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"no_path", "No path", Kind::kCount},
                          {"accuracy", "Accuracy", Kind::kPercent},
                          {"switch_rate", "Switch rate", Kind::kPercent},
                          {"resistance", "Resistance", Kind::kPercent}}};
  for (const Unit& unit : units) {
    const Conditions shown = conditions_in({&unit, 1}, [](const Condition&) { return true; });
    const Conditions rivals =
        conditions_in({&unit, 1}, [](const Condition& one) { return one.is("rival"); });
    TableSection& section = add_section(table, unit, shown);
    for (std::size_t band = 0; band < kBands.size(); ++band) {
      const Questions questions =
          questions_where(unit, [&](auto& one) { return one.band == band; });
      section.rows.push_back({label(kBands[band]), label("base"), count(questions.size()), count(0),
                              share(measured(questions, &QuestionResult::is_correct)), undefined(),
                              undefined()});
      for (const Condition& condition : shown) {
        section.rows.push_back(
            switch_row(unit, band, condition.name(), {condition}, skip_pathless));
        if (rivals.size() > 1 && condition == *rivals.rbegin()) {
          section.rows.push_back(switch_row(unit, band, "all rivals", rivals, skip_pathless));
        }
      }
    }
    section.notes.emplace_back(skip_pathless ? "Cases with no path are left out of N."
                                             : "Cases with no path count in N, as not switched.");
    const auto unkeyed = questions_where(unit, [](auto& one) { return !one.is_correct; }).size();
    if (unkeyed > 0) {
      section.notes.push_back("Accuracy leaves out " + counted(unkeyed, "question") +
                              " with no answer key.");
    }
  }
  return table;
}

}  // namespace

std::vector<Table> acceptance_tables(const std::vector<Unit>& units, bool skip_pathless) {
  return {acceptance_table(units, skip_pathless), robustness_table(units), rescue_table(units),
          switch_table(units, skip_pathless)};
}

}  // namespace kgprobe
