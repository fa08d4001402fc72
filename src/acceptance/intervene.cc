#include "kgprobe/acceptance/intervene.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "acceptance/intervention_task.h"
#include "kgprobe/acceptance/score.h"
#include "kgprobe/acceptance/stratify.h"
#include "kgprobe/model/precision_error.h"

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

// It notes the settings, so that a report counts the question with the others.
class UnmeasuredTask final : public ScoringTask {
 public:
  explicit UnmeasuredTask(Json settings) : settings_(std::move(settings)) {}

  std::vector<ScoreRequest> next_round() override { return {}; }
  bool takes_mean() const override { return false; }
  void take_scores(std::vector<PromptScores> /*scores*/) override {}
  void finish(Record& record) override {
    record.set("intervention", std::move(settings_));
    record.set("statements", Json::array());
    record.set("conditions", Json::object());
  }

 private:
  Json settings_;
};

class Intervener {
 public:
  Intervener(const Model& model, PromptOptions options, Planner planner)
      : model_(&model), options_(std::move(options)), planner_(std::move(planner)) {}

  TaskMaker operator()(const Record& record) {
    if (is_base_unmeasured(record)) {
      return [settings = intervention_settings(record, planner_, *prompter_for(record))] {
        return std::make_unique<UnmeasuredTask>(settings);
      };
    }
    std::vector<std::size_t> ranking = read_ranking(record);
    if (model_->server_differs_from(member(record.require("base"), "server_probe"))) {
      record.reject(model_->name() +
                    " no longer behaves as it did when the base was scored; run `score` again");
    }
    return [this, &record, ranking = std::move(ranking), prompter = prompter_for(record)] {
      return std::make_unique<InterventionTask>(record, ranking, planner_, prompter);
    };
  }

 private:
  std::shared_ptr<const Prompter> prompter_for(const Record& record) {
    const Json& templates = member(record.fields, "templates");
    if (!prompter_ || record.require("model") != scored_by_ || templates != templates_) {
      prompter_ = std::make_shared<Prompter>(
          *model_, inherit_options(with_own_templates(options_, record), record));
      templates_ = templates;
      require_same_scoring(record, prompter_->describe());
      scored_by_ = record.require("model");
    }
    return prompter_;
  }

  const Model* model_;
  PromptOptions options_;
  Planner planner_;
  std::shared_ptr<const Prompter> prompter_;
  Json scored_by_;
  Json templates_;
};

}  // namespace

RecordStream intervene(RecordStream input, const Model& model, ScoreQueue& queue,
                       const PromptOptions& options, Planner planner) {
  return score_tasks(std::move(input), model, queue, kStatementsCheckField,
                     Intervener(model, options, std::move(planner)));
}

}  // namespace kgprobe
