#include <fmt/format.h>

#include "studies/acceptance/intervention_task.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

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

class Intervener {
 public:
  Intervener(const Model& model, PromptOptions options, Planner planner)
      : model_(&model), options_(std::move(options)), planner_(std::move(planner)) {}

  TaskMaker operator()(const Record& record) {
    if (is_base_unmeasured(record)) {
      // It notes the settings, so that a report counts the question with the others.
      return changing([settings = intervention_settings(record, planner_, *prompter_for(record))](
                          Record& own, Shortfalls&) {
        own.set(kIntervention, settings);
        own.set(kStatements, {});
        own.set(kConditions, {});
      });
    }
    base_distribution(record);
    std::vector<std::size_t> ranking = read_ranking(record);
    if (model_->server_differs_from(record.get(kBase).server_probe)) {
      record.reject(model_->name() +
                    " no longer behaves as it did when the base was scored; run `score` again");
    }
    return [this, &record, ranking = std::move(ranking), prompter = prompter_for(record)] {
      return std::make_unique<InterventionTask>(record, ranking, planner_, prompter);
    };
  }

 private:
  std::shared_ptr<const Prompter> prompter_for(const Record& record) {
    const Json& templates = record["templates"];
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

RecordStream intervene(RecordStream input, Runtime& runtime, const PromptOptions& options,
                       Planner planner) {
  return run_tasks(std::move(input), scored_by(runtime, "intervene", kStatementsCheck),
                   Intervener(runtime.model(), options, std::move(planner)));
}

}  // namespace kgprobe
