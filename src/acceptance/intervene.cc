#include "kgprobe/acceptance/intervene.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "acceptance/scored_stream.h"
#include "kgprobe/acceptance/stratify.h"
#include "kgprobe/stats/distribution.h"
#include "kgprobe/stats/summary.h"

namespace kgprobe {
namespace {

std::vector<std::size_t> read_ranking(const Record& record) {
  base_distribution(record);
  const Json& given = record.require("ranking");
  std::vector<std::size_t> ranking;
  for (const Json& index : given) ranking.push_back(as_count(index).value_or(SIZE_MAX));
  if (!std::ranges::is_permutation(ranking,
                                   std::views::iota(std::size_t{0}, record.choices().size()))) {
    record.reject_field("ranking", "a list of every choice's index; run `kgprobe stratify` again");
  }
  return ranking;
}

void require_same_scoring(const Record& record, const Json& now) {
  const Json& then = record.require("model");
  const auto differs = [&](std::string_view key) {
    // Another tool's base may say less about itself. A model's name may differ from its copy's.
    const bool is_stated = then.contains("fingerprint") || then.contains(key);
    return key != "name" && is_stated && member(then, key) != member(now, key);
  };
  if (differs("fingerprint")) {
    record.reject(fmt::format(
        "the base scores are from another model ({}) than {}, or its files have changed; give "
        "`score` and `intervene` the same model",
        member(then, "name").dump(), member(now, "name").dump()));
  }
  Json either = now;
  if (then.contains("examples"))
    either["examples"] = nullptr;  // The one setting that is not inherited.
  for (const auto& entry : either.items()) {
    const std::string& key = entry.key();
    if (!differs(key)) continue;
    record.reject(fmt::format(
        "the base was scored with `{}` {}, not {}; give `score` and `intervene` the same settings",
        key, member(then, key).dump(), member(now, key).dump()));
  }
}

Json mean_weight(const Json& path) {
  const Json& weights = member(path, "weights");
  if (!weights.is_array() || weights.empty() || !std::ranges::all_of(weights, &Json::is_number)) {
    return nullptr;
  }
  return mean(weights.get<std::vector<double>>());
}

Json describe_statement(const PlannedStatement& planned, const Logprobs& logprobs) {
  const Json& relations = member(planned.statement.path, "relations");
  return {{"kind", planned.kind()},
          {"target", value_or_null(planned.target)},
          {"text", planned.statement.text},
          {"relations", relations.is_array() ? relations : Json::array()},
          {"weight", mean_weight(planned.statement.path)},
          {"logprobs", logprobs}};
}

Json describe_condition(const PlannedCondition& planned, std::vector<double> probs,
                        const std::vector<std::vector<double>>& distributions) {
  for (std::size_t choice = 0; !planned.statements.empty() && choice < probs.size(); ++choice) {
    double sum = 0;
    for (const std::size_t index : planned.statements) sum += distributions[index][choice];
    probs[choice] = sum / static_cast<double>(planned.statements.size());
  }
  Json fields = {{"target", value_or_null(planned.target)},
                 {"count", planned.statements.size()},
                 {"total", planned.total},
                 {"probs", probs},
                 {"statements", planned.statements}};
  if (planned.missing_noise > 0) fields["missing_noise"] = planned.missing_noise;
  return fields;
}

void add_results(Record& record, const InterventionPlan& plan,
                 const std::vector<Logprobs>& scores) {
  Json statements = Json::array();
  std::vector<std::vector<double>> distributions;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    statements.push_back(describe_statement(plan.statements[i], scores[i]));
    distributions.push_back(softmax(scores[i]));
  }
  const std::vector<double> base = base_distribution(record);
  Json conditions = Json::object();
  for (const PlannedCondition& planned : plan.conditions) {
    conditions[planned.condition.name()] = describe_condition(planned, base, distributions);
  }
  record.set("statements", std::move(statements));
  record.set("conditions", std::move(conditions));
}

class Intervener {
 public:
  Intervener(const Model& model, PromptOptions options, Planner planner)
      : model_(&model), options_(std::move(options)), planner_(std::move(planner)) {}

  ScoringTask operator()(const Record& record) {
    InterventionPlan plan = planner_.plan(record, read_ranking(record));
    const Prompter& prompter = prompter_for(record);
    std::vector<ScoreRequest> requests;
    requests.reserve(plan.statements.size());
    for (const PlannedStatement& planned : plan.statements) {
      requests.push_back(prompter.prompt(record, planned.statement.text).request);
    }
    const Json settings = {{"knowledge_template", prompter.knowledge_template()},
                           {"seed", planner_.seed()}};
    return {.requests = std::move(requests),
            .takes_mean = prompter.takes_mean(),
            .finish = [settings, finished = std::move(plan)](Record& scored,
                                                             const std::vector<Logprobs>& scores) {
              scored.set("intervention", settings);
              add_results(scored, finished, scores);
            }};
  }

 private:
  const Prompter& prompter_for(const Record& record) {
    if (!prompter_ || record.require("model") != scored_by_) {
      prompter_.emplace(*model_, inherit_options(options_, record));
      require_same_scoring(record, prompter_->describe());
      scored_by_ = record.require("model");
    }
    return *prompter_;
  }

  const Model* model_;
  PromptOptions options_;
  Planner planner_;
  std::optional<Prompter> prompter_;
  Json scored_by_;
};

}  // namespace

RecordStream intervene(RecordStream input, const Model& model, ScoreQueue& queue,
                       const PromptOptions& options, Planner planner) {
  return score_tasks(std::move(input), queue, Intervener(model, options, std::move(planner)));
}

}  // namespace kgprobe
