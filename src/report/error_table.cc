#include "kgprobe/report/error_table.h"

#include <cmath>
#include <ranges>

#include "kgprobe/stats/summary.h"

namespace kgprobe {
namespace {

void add_row(TableSection& section, std::string source, std::size_t count, double mean_error,
             double largest, double top_changed) {
  section.rows.push_back({{.label = std::move(source)},
                          {.numbers = {static_cast<double>(count)}},
                          {.numbers = {mean_error}},
                          {.numbers = {largest}},
                          {.numbers = {top_changed}}});
}

void add_precision(TableSection& section, const Unit& unit) {
  const PrecisionError& error = unit.precision_error;
  const bool is_known = error.prompts > 0;
  add_row(section, unit.dtype, error.prompts, error.mean(), is_known ? error.largest : NAN,
          static_cast<double>(error.top_changed) / static_cast<double>(error.prompts));
  section.notes.push_back(is_known ? unit.dtype +
                                         ": a prompt's largest change in a choice's probability, "
                                         "on N prompts rescored in float32."
                                   : error.describe(unit.dtype));
}

void add_sampling(TableSection& section, const Unit& unit) {
  std::vector<double> errors;
  for (const QuestionResult& question : unit.questions) {
    for (const Outcome& outcome : question.outcomes | std::views::values) {
      if (outcome.standard_error && outcome.is_sampled) errors.push_back(*outcome.standard_error);
    }
  }
  if (errors.empty()) return;
  add_row(section, "tolerance", errors.size(), mean(errors), quantile(errors, 1), NAN);
  section.notes.emplace_back(
      "tolerance: the standard error of one question's probabilities, in the N cases sampled.");
}

}  // namespace

Table error_table(const std::vector<Unit>& units) {
  using Kind = Column::Kind;
  Table table{.name = "errors",
              .title = "Errors from lower precision and from sampling statements (points)",
              .columns = {{"source", "Source"},
                          {"n", "N", Kind::kCount},
                          {"mean_error", "Mean", Kind::kPercent},
                          {"largest_error", "Largest", Kind::kPercent},
                          {"top_changed", "Top choice changed (%)", Kind::kPercent}}};
  for (const Unit& unit : units) {
    TableSection section{unit.model, unit.dataset, unit.variant, unit.shortfall};
    if (is_lower_precision(unit.dtype)) add_precision(section, unit);
    add_sampling(section, unit);
    if (!section.rows.empty()) table.sections.push_back(std::move(section));
  }

  return table;
}

}  // namespace kgprobe
