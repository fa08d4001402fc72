#include "studies/acceptance/intervention_task.h"

#include <algorithm>

#include "stats/distribution.h"
#include "stats/summary.h"
#include "studies/acceptance/stratify.h"

namespace kgprobe {
namespace {

Json mean_weight(const Json& path) {
  const Json& weights = member(path, "weights");
  if (!weights.is_array() || weights.empty() || !std::ranges::all_of(weights, &Json::is_number)) {
    return nullptr;
  }
  return mean(weights.get<std::vector<double>>());
}

// Key by key, since a braced list builds each pair as an array first.
Json describe_statement(const PlannedStatement& planned, const PromptScores& scores) {
  const Json& relations = member(planned.statement.path, "relations");
  Json fields = Json::object();
  fields.get_ref<Json::object_t&>().reserve(6);
  fields["kind"] = planned.kind;
  fields["target"] = value_or_null(planned.target);
  fields["text"] = planned.statement.text;
  fields["relations"] = relations.is_array() ? relations : Json::array();
  fields["weight"] = mean_weight(planned.statement.path);
  fields["logprobs"] = scores.logprobs;
  if (!scores.unlisted.choices.empty())
    fields["unlisted"] = scores.unlisted.to_json(scores.logprobs);
  return fields;
}

// An object that outgrows its room copies all that it holds, since its keys are const.
void make_room(Json& object, std::size_t more_keys) {
  Json::object_t roomier;
  roomier.reserve(object.size() + more_keys);
  for (auto& [key, value] : object.get_ref<Json::object_t&>())
    roomier.emplace_back(key, std::move(value));
  object = std::move(roomier);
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

Json InterventionTask::describe_condition(const PlannedCondition& planned,
                                          const std::vector<double>& base,
                                          const std::vector<std::size_t>& places) const {
  std::vector<std::size_t> drawn = sampler_.drawn(planned);
  std::string unbuilt = planned.unbuilt;
  double unlisted_bound = 0;
  for (std::size_t& statement : drawn) {
    const PromptScores& scores = scores_[statement];
    if (!scores.unmeasured.empty()) unbuilt = scores.unmeasured;
    unlisted_bound = std::max(unlisted_bound, scores.unlisted.bound(scores.logprobs));
    statement = places[statement];
  }
  // The mean of what a server let through would not be the condition's.
  if (!unbuilt.empty()) drawn.clear();
  const MeanEstimate estimate = drawn.empty() ? MeanEstimate{base} : sampler_.estimate(planned);
  Json fields = {{"target", value_or_null(planned.target)},
                 {"count", drawn.size()},
                 {"total", planned.total},
                 {"probs", estimate.mean},
                 {"statements", drawn}};
  if (sampler_.sampling().tolerance) {
    fields["standard_error"] = estimate.standard_error();
    fields["error_bound"] = estimate.error_bound;
    if (planned.condition.is("gold+noise") && !drawn.empty()) {
      fields["noise_share"] = 1 - (static_cast<double>(planned.evidence_count) /
                                   static_cast<double>(planned.statements.size()));
    }
  }
  if (planned.missing_noise > 0) fields["missing_noise"] = planned.missing_noise;
  if (planned.unmatched > 0) fields["unmatched"] = planned.unmatched;
  if (!unbuilt.empty()) fields["unbuilt"] = unbuilt;
  if (unlisted_bound > 0 && !drawn.empty()) fields["unlisted_bound"] = unlisted_bound;
  if (planned.parts_total > 0) {
    fields.update({{"parts", planned.parts}, {"parts_total", planned.parts_total}});
  }
  return fields;
}

void InterventionTask::finish(Record& record, Shortfalls& /*shortfalls*/) {
  const InterventionPlan& plan = sampler_.plan();
  Json statements = Json::array();
  std::vector<std::size_t> places(scores_.size());  // Among those that were scored.
  for (std::size_t i = 0; i < scores_.size(); ++i) {
    places[i] = statements.size();
    if (!scores_[i].logprobs.empty())
      statements.push_back(describe_statement(plan.statements[i], scores_[i]));
  }
  const std::vector<double> base = base_distribution(record);
  Json conditions = Json::object();
  make_room(conditions, plan.conditions.size());
  for (const PlannedCondition& planned : plan.conditions) {
    conditions[planned.condition.name()] = describe_condition(planned, base, places);
  }
  make_room(record.fields, 3);
  record.set("intervention", std::move(settings_));
  record.set("statements", std::move(statements));
  record.set("conditions", std::move(conditions));
}

}  // namespace kgprobe
