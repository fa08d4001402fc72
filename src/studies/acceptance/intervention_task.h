#pragma once

#include "engine/runner.h"
#include "prompt/prompter.h"
#include "studies/acceptance/fields.h"
#include "studies/acceptance/statement_sampler.h"

namespace kgprobe {

/// A record's `intervention` field.
Json intervention_settings(const Record& record, const Planner& planner, const Prompter& prompter);

/// Scores one question's statements, and writes `intervention`, `statements` and `conditions`.
class InterventionTask final : public Task {
 public:
  InterventionTask(const Record& record, std::span<const std::size_t> ranking, Planner& planner,
                   std::shared_ptr<const Prompter> prompter);

  std::vector<ScoreRequest> next_round() override;
  bool takes_mean() const override { return prompter_->takes_mean(); }
  void take_scores(std::vector<PromptScores>&& scores) override;
  void finish(Record& record, Shortfalls& shortfalls) override;

 private:
  void add_scores(std::size_t statement, PromptScores scores);
  ConditionScores describe_condition(const PlannedCondition& planned,
                                     const std::vector<double>& base,
                                     const std::vector<std::size_t>& places) const;

  std::shared_ptr<const Prompter> prompter_;
  QuestionPrompter question_;
  StatementSampler sampler_;
  Json settings_;
  std::size_t choice_count_;
  std::vector<std::size_t> round_;
  std::vector<PromptScores> scores_;  ///< By planned statement.
};

}  // namespace kgprobe
