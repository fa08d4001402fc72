#include "kgprobe/acceptance/planner.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "kgprobe/base/hash.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

// Lists each statement once, however many conditions hold it.
class StatementList {
 public:
  std::size_t index_of(const Statement& statement, std::optional<std::size_t> target) {
    const auto [entry, is_new] = indices_.try_emplace({target, statement.text}, items_.size());
    if (is_new) items_.push_back({.statement = statement, .target = target});
    return entry->second;
  }

  std::vector<PlannedStatement> take() { return std::move(items_); }

 private:
  std::map<std::pair<std::optional<std::size_t>, std::string>, std::size_t> indices_;
  std::vector<PlannedStatement> items_;
};

}  // namespace

Planner::Planner(ConditionList conditions, StatementSampling sampling, const Graph* graph,
                 StatementStyle style)
    : conditions_(std::move(conditions)),
      sampling_(sampling),
      graph_(graph),
      style_(std::move(style)) {
  if (graph != nullptr) walker_.emplace(*graph);
}

std::vector<Condition> Planner::feasible_conditions(const Record& record,
                                                    std::size_t choice_count) {
  std::vector<Condition> conditions = conditions_.for_choices(choice_count);
  if (!record.answer(choice_count) &&
      std::erase_if(conditions, std::mem_fn(&Condition::targets_the_answer)) > 0) {
    notices_.give_once(record.origin, "a question without an answer key gets no gold conditions");
  }
  const bool has_noise_source = record.has("noise") || (walker_ && walker_->can_walk());
  if (!has_noise_source && std::erase_if(conditions, std::mem_fn(&Condition::has_noise)) > 0) {
    const std::string remedy =
        walker_ ? "the graph has no walk of two edges; give a larger one" : "give --graph";
    if (!conditions_.is_default()) {
      record.reject("a noise condition needs noise: " + remedy + ", or a `noise` list of strings");
    }
    notices_.give_once(record.origin, "the noise conditions are left out: " + remedy +
                                          ", or a `noise` list of strings");
  }
  return conditions;
}

std::vector<Statement> Planner::draw_noise(const Record& record, std::size_t count) const {
  std::vector<Statement> noise;
  if (count == 0) return noise;
  if (record.has("noise")) {
    for (std::string& text : record.strings(record.require("noise"), "noise")) {
      if (trim(text).empty()) record.reject("`noise` holds an empty string; remove it");
      noise.push_back({.text = std::move(text)});
    }
  } else if (walker_) {
    const std::uint64_t seed =
        Hasher().add("noise").add(sampling_.seed).add(record.id()).finish().low;
    for (const GraphPath& walk : walker_->walks(seed, count)) {
      noise.push_back(describe_path(*graph_, walk, style_));
    }
  }
  return noise;
}

// Walks are random as they come, but the user's own noise may be sorted.
void Planner::order_for_drawing(const Record& record, InterventionPlan& plan) const {
  const std::string id = record.id();
  const auto shuffle = [&](std::span<std::size_t> statements, bool may_repeat) {
    std::vector<std::pair<Hash128, std::size_t>> ranked;
    ranked.reserve(statements.size());
    for (const std::size_t index : statements) {
      const std::string name =
          may_repeat ? std::to_string(ranked.size()) : plan.statements[index].statement.text;
      ranked.emplace_back(sampling_rank(name, sampling_.seed, id), index);
    }
    std::ranges::sort(ranked);
    std::ranges::copy(ranked | std::views::values, statements.begin());
  };
  for (PlannedCondition& planned : plan.conditions) {
    const std::span all(planned.statements);
    shuffle(all.first(planned.evidence_count), false);
    if (record.has("noise") && planned.target) shuffle(all.subspan(planned.evidence_count), true);
  }
}

InterventionPlan Planner::plan(const Record& record, std::span<const std::size_t> ranking) {
  InterventionPlan plan;
  StatementList statements;
  std::vector<ChoiceEvidence> evidence;
  std::size_t most_noise = 0;
  for (const Condition& condition : feasible_conditions(record, ranking.size())) {
    PlannedCondition& planned = plan.conditions.emplace_back(condition);
    if (condition.targets_the_answer()) planned.target = record.answer(ranking.size());
    if (condition.targets_a_rank())
      planned.target = ranking[static_cast<std::size_t>(condition.amount) - 1];
    if (planned.target) {
      if (evidence.empty()) evidence = read_evidence(record, sampling_);
      planned.total = evidence[*planned.target].total;
      for (const Statement& statement : evidence[*planned.target].statements) {
        planned.statements.push_back(statements.index_of(statement, planned.target));
      }
    }
    planned.evidence_count = planned.statements.size();
    most_noise = std::max(most_noise, condition.noise_count(planned.statements.size()));
  }

  // Every condition takes a prefix of one sequence, so each noise statement is scored once.
  const std::vector<Statement> noise = draw_noise(record, most_noise);
  std::vector<std::size_t> noise_indices;
  noise_indices.reserve(noise.size());
  for (const Statement& statement : std::span(noise).first(std::min(most_noise, noise.size()))) {
    noise_indices.push_back(statements.index_of(statement, std::nullopt));
  }
  for (PlannedCondition& planned : plan.conditions) {
    const std::size_t wanted = planned.condition.noise_count(planned.evidence_count);
    const auto taken = std::span(noise_indices).first(std::min(wanted, noise.size()));
    planned.statements.insert(planned.statements.end(), taken.begin(), taken.end());
    planned.total += taken.size();
    planned.missing_noise = wanted - std::min(wanted, noise.size());
  }
  if (noise.size() < most_noise) {
    notices_.give_once(record.origin,
                       "`noise` is shorter than a condition needs, which then takes all there is");
  }
  plan.statements = statements.take();
  if (sampling_.tolerance) order_for_drawing(record, plan);
  return plan;
}

}  // namespace kgprobe
