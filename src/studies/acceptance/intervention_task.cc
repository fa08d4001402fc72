#include "studies/acceptance/intervention_task.h"

#include <algorithm>

#include "stats/summary.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

ScoredStatement describe_statement(const PlannedStatement& planned, const PromptScores& scores) {
  ScoredStatement scored{.kind = std::string(planned.kind),
                         .target = planned.target,
                         .text = planned.statement.text,
                         .logprobs = scores.logprobs,
                         .unlisted = Unlisted::of(scores.unlisted, scores.logprobs)};
  if (const std::optional<StatementPath>& path = planned.statement.path) {
    scored.relations = path->relations;
    if (!path->weights.empty()) scored.weight = mean(path->weights);
  }
  return scored;
}

}  // namespace

Json intervention_settings(const Record& record, const Planner& planner, const Prompter& prompter) {
  Json settings = {{"knowledge_template", prompter.knowledge_template()}};
  settings.update(planner.describe(record));
  return settings;
}

InterventionTask::InterventionTask(const Record& record, std::span<const std::size_t> ranking,
                                   Planner& planner, std::shared_ptr<const Prompter> prompter)
    : prompter_(std::move(prompter)),
      question_(*prompter_, record),
      sampler_(planner.plan(record, ranking, std::bind_front(&QuestionPrompter::fits, &question_)),
               planner.sampling()),
      settings_(intervention_settings(record, planner, *prompter_)),
      choice_count_(ranking.size()),
      scores_(sampler_.plan().statements.size()) {}

std::vector<ScoreRequest> InterventionTask::next_round() {
  const std::vector<std::size_t> wanted = sampler_.next_round();
  round_.clear();
  std::vector<ScoreRequest> requests;
  requests.reserve(wanted.size());
  for (const std::size_t index : wanted) {
    try {
      requests.push_back(
          question_.prompt(sampler_.plan().statements[index].statement.text).request);
      round_.push_back(index);
    } catch (const TooLongError&) {
      if (!prompter_->model().is_served()) throw;
      add_scores(index, {.unmeasured = std::string(kPromptBeyondWindow)});
    }
  }
  return requests.empty() && !wanted.empty() ? next_round() : std::move(requests);
}

// Even odds stand in for a lost prompt only so that the rounds end; its conditions are left out.
void InterventionTask::add_scores(std::size_t statement, PromptScores scores) {
  sampler_.add(statement, scores.unmeasured.empty() ? softmax(scores.logprobs)
                                                    : softmax(Logprobs(choice_count_)));
  scores_[statement] = std::move(scores);
}

void InterventionTask::take_scores(std::vector<PromptScores>&& scores) {
  for (std::size_t i = 0; i < round_.size(); ++i) add_scores(round_[i], std::move(scores[i]));
}

ConditionScores InterventionTask::describe_condition(const PlannedCondition& planned,
                                                     const std::vector<double>& base,
                                                     const std::vector<std::size_t>& places) const {
  ConditionScores result{.target = planned.target,
                         .total = planned.total,
                         .missing_noise = planned.missing_noise,
                         .unmatched = planned.unmatched,
                         .unbuilt = planned.unbuilt,
                         .parts_total = planned.parts_total,
                         .holds_gold = planned.holds_gold,
                         .holds_counter = planned.holds_counter};
  if (planned.parts_total > 0) result.parts = planned.parts;
  for (const std::size_t statement : sampler_.drawn(planned)) {
    const PromptScores& scores = scores_[statement];
    if (!scores.unmeasured.empty()) result.unbuilt = scores.unmeasured;
    result.unlisted_bound = std::max(result.unlisted_bound, scores.unlisted.bound(scores.logprobs));
    result.statements.push_back(places[statement]);
  }
  // The mean of what a server let through would not be the condition's.
  if (!result.unbuilt.empty()) {
    result.statements.clear();
    result.unlisted_bound = 0;
  }
  result.count = result.statements.size();
  const MeanEstimate estimate = result.count == 0 ? MeanEstimate{base} : sampler_.estimate(planned);
  result.probs = estimate.mean;
  if (!sampler_.sampling().tolerance) return result;
  result.standard_error = estimate.standard_error();
  result.error_bound = estimate.error_bound;
  if (planned.condition.is("gold+noise") && result.count > 0) {
    result.noise_share = 1 - (static_cast<double>(planned.evidence_count) /
                              static_cast<double>(planned.statements.size()));
  }
  return result;
}

void InterventionTask::finish(Record& record, Shortfalls& /*shortfalls*/) {
  const InterventionPlan& plan = sampler_.plan();
  std::vector<ScoredStatement> statements;
  std::vector<std::size_t> places(scores_.size());  // Among those that were scored.
  for (std::size_t i = 0; i < scores_.size(); ++i) {
    places[i] = statements.size();
    if (!scores_[i].logprobs.empty())
      statements.push_back(describe_statement(plan.statements[i], scores_[i]));
  }
  const std::vector<double> base = base_distribution(record);
  ByName<ConditionScores> conditions;
  conditions.reserve(plan.conditions.size());
  for (const PlannedCondition& planned : plan.conditions)
    conditions[planned.condition.name()] = describe_condition(planned, base, places);
  record.set(kIntervention, std::move(settings_));
  record.set(kStatements, std::move(statements));
  record.set(kConditions, std::move(conditions));
}

}  // namespace kgprobe
