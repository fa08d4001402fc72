#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/lists.h"
#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

void add_number(std::string& line, double value) {
  line += ',';
  if (!std::isnan(value)) fmt::format_to(std::back_inserter(line), "{}", value);
}

template <typename Index>
double or_undefined(const std::optional<Index>& index) {
  return index ? static_cast<double>(*index) : NAN;
}

std::string question_fields(const UnitName& unit, const Case& base) {
  const QuestionResult& question = *base.question;
  std::string line =
      fmt::format("{},{},{}", unit.csv_fields(), escape_csv(question.id), kBands.at(question.band));
  for (const double value :
       {base.confidence(), or_undefined(question.answer), static_cast<double>(question.base.top),
        base.correct(), question.conflict}) {
    add_number(line, value);
  }
  return line;
}

void add_outcome(std::string& line, const Case& one, const Unit& unit, std::size_t most_choices) {
  const Outcome& outcome = *one.outcome;
  const bool is_measured = outcome.unbuilt == nullptr && (one.has_path() || !unit.skips_pathless);
  line += ',' + (outcome.condition == nullptr ? "base" : escape_csv(outcome.condition->name()));
  add_number(line, or_undefined(outcome.target));
  fmt::format_to(std::back_inserter(line), ",{},{}", outcome.count, outcome.total);
  for (const double value : {one.acceptance(), one.lift(), one.adoption(), one.robustness(),
                             static_cast<double>(outcome.top), one.top_probability(),
                             one.switched(), one.correct(), outcome.standard_error}) {
    add_number(line, is_measured ? value : NAN);
  }
  line += ',' + (outcome.unbuilt == nullptr ? "" : escape_csv(*outcome.unbuilt));
  (line += ',') += name_of(unit.aggregation, kAggregationNames);
  const std::vector<std::size_t>& ranking = one.question->ranking;
  add_number(line, outcome.target
                       ? static_cast<double>(std::ranges::find(ranking, *outcome.target) -
                                             ranking.begin() + 1)
                       : NAN);
  for (std::size_t choice = 0; choice < most_choices; ++choice)
    add_number(line, is_measured && choice < outcome.probs.size() ? outcome.probs[choice] : NAN);
}

}  // namespace

void write_tidy_csv(Units units, OutputFile& file) {
  const bool is_partial =
      std::ranges::any_of(units, [](const Unit& unit) { return !unit.name.shortfall.empty(); });
  file.write(
      "model,dataset,variant,id,band,confidence,answer,base_top,base_correct,conflict,condition,"
      "target,count,total,acceptance,lift,adoption,robustness,top,top_probability,switched,correct,"
      "standard_error,unbuilt,aggregation,rank");
  std::size_t most_choices = 0;
  for (const Unit& unit : units) {
    for (const QuestionResult& question : unit.questions)
      most_choices = std::max(most_choices, question.ranking.size());
  }
  for (std::size_t choice = 0; choice < most_choices; ++choice)
    file.write(fmt::format(",prob_{}", choice));
  file.write(is_partial ? ",partial\n" : "\n");
  for (const Unit& unit : units) {
    const std::string ending = (is_partial ? ',' + unit.name.shortfall : "") + '\n';
    for (const Case& base : Cases(unit)) {
      const std::string start = question_fields(unit.name, base);
      std::string lines;
      const auto add_line = [&](const Outcome& outcome) {
        lines += start;
        add_outcome(lines, {base.question, &outcome}, unit, most_choices);
        lines += ending;
      };
      add_line(*base.outcome);
      std::ranges::for_each(base.question->outcomes, add_line);
      file.write(lines);
    }
  }
}

}  // namespace kgprobe
