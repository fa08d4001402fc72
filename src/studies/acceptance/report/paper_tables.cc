#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

Cell quartiles(const Cases& cases, const Measure& measure, const Scale& scale = kProbability) {
  return {.numbers = cases.quantiles(measure, scale, {0.5, 0.25, 0.75})};
}

TableSection& add_paper_section(Table& table, const Unit& unit, const Conditions& shown) {
  TableSection& section = add_section(table, unit, shown);
  if (shown.empty())
    section.notes.emplace_back("The records hold none of this table's conditions.");
  return section;
}

Table acceptance_table(const Unit& unit) {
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
  const Conditions shown = unit.conditions_where(is_rank_evidence);
  TableSection& section = add_paper_section(table, unit, shown);
  std::map<Condition, Cases> by_condition;
  for (const Condition& condition : shown) by_condition.try_emplace(condition, unit, condition);
  for (std::size_t band = 0; band < kBands.size(); ++band) {
    for (const auto& [condition, every_band] : by_condition) {
      const Cases all = every_band.in_band(band);
      const Cases cases = all.counted();
      const Estimate adoption = cases.share(&Case::adoption);
      section.rows.push_back({label(kBands[band]),
                              label(condition.name()),
                              count(cases.size()),
                              count(all.pathless()),
                              quartiles(cases, &Case::confidence),
                              quartiles(cases, &Case::acceptance),
                              quartiles(cases, &Case::lift, kProbabilityChange),
                              {.numbers = {adoption, deviation_of_share(adoption, cases.size())}}});
    }
  }
  if (shown.empty()) return table;
  section.notes.emplace_back(unit.skips_pathless
                                 ? "Cases with no path are left out of N."
                                 : "Cases with no path count in N, with zero lift.");
  return table;
}

Table robustness_table(Units units) {
  Table table{.name = "table2",
              .title = "Table 2. Robustness of the top choice to noise (%; median [Q1, Q3])",
              .columns = {{"band", "Band"},
                          {"n", "N", Kind::kCount},
                          {"confidence", "Base confidence", Kind::kQuartiles}}};
  const Conditions columns = conditions_in(units, [](auto& one) { return one.is("noise"); });
  for (const Condition& condition : columns) {
    table.columns.push_back({condition.name(), condition.name(), Kind::kQuartiles});
  }
  for (const Unit& unit : units) {
    const Conditions own = unit.family("noise");
    TableSection& section = add_paper_section(table, unit, own);
    const Cases all = noise_questions(unit);
    for (std::size_t band = 0; !own.empty() && band < kBands.size(); ++band) {
      const Cases questions = all.in_band(band);
      section.rows.push_back(
          {label(kBands[band]), count(questions.size()), quartiles(questions, &Case::confidence)});
      for (const Condition& condition : columns) {
        section.rows.back().push_back(quartiles(questions.under(condition), &Case::robustness));
      }
    }
    note_incomplete(section, unit, own);
  }
  return table;
}

void add_gold_columns(Table& table, const Conditions& columns) {
  for (const Condition& condition : columns) {
    table.columns.push_back(
        {condition.name(), replace_all(condition.name(), "gold+", "+"), Kind::kPercent});
  }
}

Cases with_base_answer(const Cases& questions, bool was_right) {
  return questions.where([&](const Case& base) { return base.outcome->is_correct == was_right; });
}

Table rescue_table(Units units) {
  Table table{.name = "table3",
              .title = "Table 3. Accuracy with gold evidence and added noise (%)",
              .columns = {{"base_answer", "At base"},
                          {"n", "N", Kind::kCount},
                          {"no_path", "No path", Kind::kCount},
                          {"no_knowledge", "No knowledge", Kind::kPercent}}};
  const Conditions columns = conditions_in(units, is_gold_evidence);
  add_gold_columns(table, columns);
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(is_gold_evidence);
    TableSection& section = add_paper_section(table, unit, own);
    if (own.empty()) continue;
    for (const bool was_right : {true, false}) {
      const Cases all = with_base_answer(questions_with(unit, own), was_right);
      const Cases questions = with_base_answer(gold_questions(unit), was_right);
      section.rows.push_back({label(was_right ? "right" : "wrong"), count(questions.size()),
                              count(all.size() - questions.size()),
                              cell(questions.share(&Case::correct))});
      for (const Condition& condition : columns) {
        section.rows.back().push_back(cell(questions.under(condition).share(&Case::correct)));
      }
    }
    note_incomplete(section, unit, own);
    section.notes.emplace_back("Questions with no path to the answer are left out of N.");
  }
  return table;
}

// `all` are of one condition, or of all the rivals.
Row switch_row(const Cases& all, std::size_t band, const std::string& name, bool is_rival) {
  const Cases in_band = all.in_band(band);
  const Cases cases = in_band.counted();
  const Estimate switched = cases.share(&Case::switched);
  return {label(kBands[band]),
          label(name),
          count(cases.size()),
          count(in_band.pathless()),
          cell(cases.share(&Case::correct)),
          cell(switched),
          is_rival ? cell(Estimate{1} - switched) : undefined()};
}

void add_switch_rows(TableSection& section, const Unit& unit) {
  const Conditions rivals = unit.family("rival");
  std::array<std::vector<Row>, kBands.size()> by_band;
  const auto add = [&](const Cases& cases, const std::string& name, bool is_rival) {
    for (std::size_t band = 0; band < kBands.size(); ++band) {
      by_band.at(band).push_back(switch_row(cases, band, name, is_rival));
    }
  };
  add(Cases(unit), "base", false);
  for (const Condition& condition : unit.conditions) {
    add(Cases(unit, condition), condition.name(), condition.family() == "rival");
    if (rivals.size() > 1 && condition == rivals.back())
      add(Cases(unit, rivals), "all rivals", true);
  }
  for (std::vector<Row>& rows : by_band) {
    // The base cannot switch.
    rows.front().at(rows.front().size() - 2) = undefined();
    std::ranges::move(rows, std::back_inserter(section.rows));
  }
}

Table switch_table(const Unit& unit) {
  Table table{.name = "table4",
              .title = "Table 4. Accuracy, switching and resistance to rivals (%)",
              .columns = {{"band", "Band"},
                          {"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"no_path", "No path", Kind::kCount},
                          {"accuracy", "Accuracy", Kind::kPercent},
                          {"switch_rate", "Switch rate", Kind::kPercent},
                          {"resistance", "Resistance", Kind::kPercent}}};
  TableSection& section =
      add_paper_section(table, unit, {unit.conditions.begin(), unit.conditions.end()});
  add_switch_rows(section, unit);
  section.notes.emplace_back(unit.skips_pathless
                                 ? "Cases with no path are left out of N."
                                 : "Cases with no path count in N, as not switched.");
  note_chance(section, Cases(unit));
  const std::size_t unkeyed = unit.questions.size() - Cases(unit).count(&Case::has_key);
  if (unkeyed > 0) {
    section.notes.push_back("Accuracy leaves out " + counted(unkeyed, "question") +
                            " with no answer key.");
  }
  return table;
}

bool is_joined_gold(const Condition& condition) {
  return condition.framing.empty() && condition.joining != Joining::kApart &&
         condition.targets_the_answer();
}

void add_joined_row(TableSection& section, const Cases& questions, bool was_right, Joining joining,
                    const Conditions& columns) {
  constexpr std::array<std::string_view, 4> kWays = {"averaged", "joined, gold first",
                                                     "joined, gold last", "joined, shuffled"};
  Row& row = section.rows.emplace_back(Row{label(was_right ? "right" : "wrong"),
                                           label(kWays.at(static_cast<std::size_t>(joining))),
                                           count(questions.size())});
  for (Condition condition : columns) {
    // With no noise, there is only one order.
    if (joining != Joining::kApart)
      condition.joining = condition.has_noise() ? joining : Joining::kShuffled;
    row.push_back(cell(questions.under(condition).share(&Case::correct)));
  }
}

}  // namespace

std::vector<Table> paper_tables(Units units) {
  return {over_units(units, acceptance_table), robustness_table(units), rescue_table(units),
          over_units(units, switch_table)};
}

Table joined_table(Units units) {
  Table table{
      .name = "table3-joined",
      .title =
          "Table 3, both ways. Accuracy with a prompt for each statement, and with all in one (%)",
      .columns = {{"base_answer", "At base"}, {"way", "Statements"}, {"n", "N", Kind::kCount}}};
  std::set<Condition> apart;
  for (Condition condition : conditions_in(units, is_joined_gold)) {
    condition.joining = Joining::kApart;
    apart.insert(condition);
  }
  const Conditions columns(apart.begin(), apart.end());
  add_gold_columns(table, columns);
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(is_joined_gold);
    if (own.empty()) continue;
    std::set<Joining> ways = {Joining::kApart};
    for (const Condition& condition : own) ways.insert(condition.joining);
    TableSection& section = add_section(table, unit, own);
    const Conditions compared = unit.conditions_where(
        [&](const Condition& one) { return is_joined_gold(one) || apart.contains(one); });
    const Cases all = with_statements(Cases(unit), compared);
    for (const bool was_right : {true, false}) {
      const Cases questions = with_base_answer(all, was_right);
      for (const Joining way : ways) add_joined_row(section, questions, was_right, way, columns);
    }
    section.notes.emplace_back(
        "N is the questions with all of these conditions and a path to the answer.");
  }
  return table;
}

}  // namespace kgprobe
