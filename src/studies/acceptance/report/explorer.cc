#include "studies/acceptance/report/explorer.h"

namespace kgprobe {
namespace {

Json in_thousandths(const std::vector<double>& probs) {
  return mapped(probs, [](double probability) { return std::lround(1000 * probability); });
}

}  // namespace

std::size_t ScoreExplorer::text_index(const std::string& text) {
  const auto [entry, is_new] = text_indices_.try_emplace(text, text_indices_.size());
  if (is_new) explorer_->append("texts", text);
  return entry->second;
}

std::size_t ScoreExplorer::condition_index(const Condition& condition) {
  return conditions_.try_emplace(condition, conditions_.size()).first->second;
}

// Lists, and not objects, since there may be a million statements.
std::string ScoreExplorer::describe_detail(const QuestionDetail& detail) {
  const QuestionResult& result = detail.result;
  Json conditions = Json::array();
  for (std::size_t i = 0; i < result.outcomes.size(); ++i) {
    const Outcome& outcome = result.outcomes[i];
    conditions.push_back(
        Json::array({condition_index(*outcome.condition), value_or_null(outcome.target),
                     outcome.count, outcome.total, in_thousandths(outcome.probs), outcome.top,
                     outcome.unbuilt == nullptr ? "" : *outcome.unbuilt, detail.statements_of[i]}));
  }
  Json statements = Json::array();
  for (const ScoredStatement& statement : detail.statements) {
    Json& listed = statements.emplace_back(in_thousandths(statement.probs));
    listed.push_back(
        text_index(statement.text.empty() ? '(' + statement.kind + ')' : statement.text));
  }
  return dumped(Json::array({value_or_null(result.answer), in_thousandths(result.base.probs),
                             result.base.top, std::move(conditions), std::move(statements)}));
}

void ScoreExplorer::add(std::size_t unit, const QuestionDetail& detail) {
  if (!explorer_->admits(unit)) return;
  const QuestionResult& result = detail.result;
  Json switched = Json::array();
  Json stayed = Json::array();
  for (const Outcome& outcome : result.outcomes) {
    const std::size_t index = condition_index(*outcome.condition);
    if (outcome.unbuilt == nullptr) (outcome.switched ? switched : stayed).push_back(index);
  }
  explorer_->append("questions",
                    Json::array({unit, result.id, detail.question, detail.choices,
                                 kBands.at(result.band), std::lround(1000 * result.confidence()),
                                 switched, stayed, result.conflict >= kContradiction}));
  explorer_->append("details", describe_detail(detail));
}

std::string ScoreExplorer::to_html(Units units) const {
  Json index = {{"conditions", Json::array()}};
  for (const auto& [condition, place] : conditions_) {
    index["conditions"].push_back({{"name", units.front().label_of(condition)}, {"index", place}});
  }
  return explorer_->to_html(units, index);
}

}  // namespace kgprobe
