#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "report/grid.h"
#include "studies/acceptance/report/results.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

// Rows of some labels, a probability for each choice, and a closing text.
class ShiftTable {
 public:
  ShiftTable(const QuestionResult& question, Texts titles, const std::string& closing_title)
      : base_(question.base.probs), is_left_(titles.size(), true) {
    for (std::size_t choice = 0; choice < base_.size(); ++choice)
      titles.push_back(choice_label(choice));
    is_left_.resize(titles.size(), false);
    is_left_.push_back(true);
    titles.push_back(closing_title);
    lines_.push_back(std::move(titles));
  }

  // With no probabilities, their cells are blank.
  void add(Texts labels, std::span<const double> probs, std::string_view closing) {
    for (std::size_t choice = 0; choice < base_.size(); ++choice) {
      labels.push_back(probs.empty() ? ""
                                     : fmt::format("{:.1f} {:>+6.1f}", 100 * probs[choice],
                                                   100 * (probs[choice] - base_[choice])));
    }
    labels.emplace_back(closing);
    for (std::string& text : labels) text = printable(text);
    lines_.push_back(std::move(labels));
  }

  std::string text() const {
    return lines_.size() == 1 ? "" : '\n' + align_columns(lines_, is_left_);
  }

 private:
  std::vector<double> base_;
  std::vector<bool> is_left_;
  std::vector<Texts> lines_;
};

std::string base_text(const QuestionDetail& detail) {
  constexpr double kBarLength = 25;
  const QuestionResult& question = detail.result;
  std::vector<Texts> lines;
  for (std::size_t choice = 0; choice < question.base.probs.size(); ++choice) {
    const double probability = question.base.probs[choice];
    lines.push_back({fmt::format("({}) {}", choice_label(choice),
                                 detail.choices.empty() ? "" : printable(detail.choices[choice])),
                     question.answer == choice ? "right" : "",
                     fmt::format("{:.1f}", 100 * probability),
                     std::string(std::lround(kBarLength * probability), '#')});
  }
  return align_columns(lines, {true, true, false, true});
}

std::string remark_on(const Outcome& outcome) {
  if (outcome.unbuilt != nullptr) return "not built: " + *outcome.unbuilt;
  if (outcome.count == 0) return "no statements";
  return outcome.switched ? "switched to " + choice_label(outcome.top) : "";
}

std::string shifts_text(const QuestionDetail& detail) {
  const auto letter_of = [](const auto& target) { return target ? choice_label(*target) : ""; };
  ShiftTable conditions(detail.result, {"Condition", "For", "Statements"}, "");
  for (const Outcome& outcome : detail.result.outcomes) {
    conditions.add({outcome.condition->name(), letter_of(outcome.target),
                    outcome.is_sampled() ? fmt::format("{} of {}", outcome.count, outcome.total)
                                         : std::to_string(outcome.count)},
                   outcome.count == 0 ? std::span<const double>() : outcome.probs,
                   remark_on(outcome));
  }
  ShiftTable statements(detail.result, {"Kind", "For"}, "Statement");
  for (const ScoredStatement& statement : detail.statements) {
    statements.add({statement.kind, letter_of(statement.target)}, statement.probs, statement.text);
  }
  return conditions.text() + statements.text();
}

}  // namespace

std::string explain_scores(std::span<const Record> records, const Settings& settings) {
  Results results({.partial = true, .resamples = 0},
                  {settings.of<AcceptanceSettings>().reanalysis});
  std::vector<Results::Added> found =
      mapped(records, [&](const Record& record) { return results.add(record); });
  std::vector<Unit> units = results.take_units();
  Texts parts;
  for (const auto& [unit, detail, is_measured] : found) {
    if (!is_measured) continue;
    units[unit].name.shortfall.clear();
    parts.push_back(fmt::format("{}: question {}, {} confidence\n{}\n{}{}",
                                units[unit].name.heading(), printable(detail.result.id),
                                kBands.at(detail.result.band),
                                detail.question.empty() ? "" : printable(detail.question) + '\n',
                                base_text(detail), shifts_text(detail)));
  }
  return join(parts, "\n\n") + "\nProbabilities are in %, each with its change from the base.\n";
}

}  // namespace kgprobe
