#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "stats/summary.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

Row error_row(std::string_view source, std::size_t cases, double mean_error, double largest,
              double top_changed) {
  return {label(source), count(cases), cell({mean_error}), cell({largest}), cell({top_changed})};
}

std::vector<double> sampling_bounds(const Unit& unit) {
  std::vector<double> bounds;
  for (const QuestionResult& question : unit.questions) {
    for (const Outcome& outcome : question.outcomes) {
      if (!std::isnan(outcome.error_bound) && outcome.is_sampled())
        bounds.push_back(outcome.error_bound);
    }
  }
  return bounds;
}

std::vector<double> unlisted_bounds(const Unit& unit) {
  std::vector<double> bounds;
  for (const QuestionResult& question : unit.questions) {
    if (question.base.unlisted_bound > 0) bounds.push_back(question.base.unlisted_bound);
    for (const Outcome& outcome : question.outcomes) {
      if (outcome.unlisted_bound > 0) bounds.push_back(outcome.unlisted_bound);
    }
  }
  return bounds;
}

Row share_row(std::string_view what, std::size_t found, std::size_t of, std::string_view handling) {
  return {label(what), count(found), count(of), label(handling)};
}

void add_question_rows(std::vector<Row>& rows, const Unit& unit) {
  const Cases questions(unit);
  const auto add = [&](std::string_view what, const CaseTest& test, std::string_view handling) {
    rows.push_back(share_row(what, questions.count(test), questions.size(), handling));
  };
  add(
      "questions with duplicate choices", [](auto& one) { return !one.question->twins.empty(); },
      "the duplicates count as one choice");
  std::size_t asked = questions.size();
  for (const auto& entry : unit.unmeasured) asked += entry.second;
  for (const auto& [reason, lost] : unit.unmeasured)
    rows.push_back(share_row("questions left out", lost, asked, reason));
  add("questions with no answer key", std::not_fn(&Case::has_key), "left out of accuracy");
  add(
      "questions that the model cannot spell",
      [](auto& one) { return one.question->has_unknown_tokens; }, "scored with unknown tokens");
}

void add_pathless_rows(std::vector<Row>& rows, const Unit& unit) {
  const auto add = [&](std::string_view what, const Conditions& conditions,
                       std::string_view handling) {
    const Cases cases(unit, conditions);
    if (cases.size() > 0) rows.push_back(share_row(what, cases.pathless(), cases.size(), handling));
  };
  add("choices with no path", unit.conditions_where(is_rank_evidence),
      unit.skips_pathless ? "left out of every measure" : "keep the base distribution");
  add("answers with no path", unit.family("gold"), "left out of Table 3");
  add("retrievals with no passages", unit.conditions_where(&Condition::is_retrieval),
      "keep their answer in the retrieval tables");
}

void add_prompt_rows(std::vector<Row>& rows, const Unit& unit) {
  std::map<std::string_view, std::size_t> asked;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> skipped;
  std::size_t cut = 0;
  for (const QuestionResult& question : unit.questions) {
    for (const Outcome& outcome : question.outcomes) {
      const Condition& condition = *outcome.condition;
      const std::string_view family = condition.has_one_prompt() ? "joined" : condition.family();
      ++asked[family];
      if (outcome.unbuilt != nullptr) ++skipped[{family, *outcome.unbuilt}];
      cut += outcome.is_cut && outcome.unbuilt == nullptr ? 1 : 0;
    }
  }
  std::size_t all = 0;
  for (const auto& entry : asked) all += entry.second;
  if (skipped.empty()) rows.push_back(share_row("cases skipped", 0, all, "none"));
  for (const auto& [key, cases] : skipped) {
    rows.push_back(
        share_row(std::string(key.first) + " cases skipped", cases, asked[key.first], key.second));
  }
  if (asked.contains("joined")) {
    rows.push_back(share_row("joined cases beyond the window", cut, asked["joined"],
                             "whole statements left out"));
  }
}

// "support@1, rival@2 (1221 questions)"
std::vector<std::string> conditions_by_reach(const Unit& unit) {
  std::map<std::size_t, std::vector<std::string>, std::greater<>> by_reach;
  for (const Condition& condition : unit.conditions)
    by_reach[unit.count_with(condition)].push_back(condition.name());
  return mapped(by_reach, [](auto& one) {
    return "On " + counted(one.first, "question") + ": " + join(one.second, ", ") + '.';
  });
}

}  // namespace

Table error_table(const Unit& unit) {
  Table table{
      .name = "errors",
      .title = "Errors from lower precision, unlisted letters and sampling statements (points)",
      .columns = {{"source", "Source"},
                  {"n", "N", Kind::kCount},
                  {"mean_error", "Mean", Kind::kExactPercent},
                  {"largest_error", "Largest", Kind::kExactPercent},
                  {"top_changed", "Top choice changed (%)", Kind::kExactPercent}}};
  const std::vector<double> errors = sampling_bounds(unit);
  const std::vector<double> bounds = unlisted_bounds(unit);
  if (!unit.is_inexact() && errors.empty() && bounds.empty()) return table;
  TableSection& section = add_section(table, unit, {});
  const std::string dtype = unit.setting("dtype");
  if (const PrecisionError& error = unit.precision; unit.is_inexact() && error.prompts > 0) {
    section.rows.push_back(
        error_row(dtype, error.prompts, error.mean(), error.largest,
                  static_cast<double>(error.top_changed) / static_cast<double>(error.prompts)));
    section.notes.push_back(dtype +
                            ": a prompt's largest change in a choice's probability, on N prompts "
                            "rescored in float32.");
  } else if (unit.is_inexact()) {
    section.rows.push_back(error_row(dtype, 0, NAN, NAN, NAN));
    section.notes.push_back(unit.precision_note());
  }
  if (!bounds.empty()) {
    section.rows.push_back(
        error_row("unlisted letters", bounds.size(), mean(bounds), quantile(bounds, 1), NAN));
    section.notes.emplace_back(
        "unlisted letters: the bound on the error of a choice's probability, from the mass left "
        "over, in the N cases where the server did not list every letter.");
  }
  if (errors.empty()) return table;
  section.rows.push_back(
      error_row("tolerance", errors.size(), mean(errors), quantile(errors, 1), NAN));
  section.notes.emplace_back(
      "tolerance: the 95% bound on the error of one question's probability, in the N cases "
      "sampled. Such errors mostly cancel in a table.");
  return table;
}

Table settings_table(const Unit& unit) {
  Table table{.name = "settings",
              .title = "What was run",
              .columns = {{"setting", "Setting"}, {"value", "Value"}}};
  TableSection& section = add_section(table, unit, {});
  section.rows = unit.setting_rows();
  section.rows.push_back(
      {label("aggregation"), label(name_of(unit.aggregation, kAggregationNames))});
  section.rows.push_back({label("resamples"), label(std::to_string(unit.resampler->resamples()))});
  section.notes = conditions_by_reach(unit);
  return table;
}

Table left_out_table(const Unit& unit) {
  Table table{.name = "left-out",
              .title = "What was left out or treated apart",
              .columns = {{"what", "What"},
                          {"n", "N", Kind::kCount},
                          {"of", "Of", Kind::kCount},
                          {"handling", "How or why"}}};
  TableSection& section = add_section(table, unit, {});
  add_pathless_rows(section.rows, unit);
  add_prompt_rows(section.rows, unit);
  add_question_rows(section.rows, unit);
  return table;
}

}  // namespace kgprobe
