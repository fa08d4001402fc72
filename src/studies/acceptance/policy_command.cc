#include <fmt/format.h>

#include "base/file_list.h"
#include "base/lists.h"
#include "base/strings.h"
#include "engine/chain.h"
#include "engine/inputs.h"
#include "studies/acceptance/policy_file.h"
#include "studies/acceptance/settings.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

void fit_policy(const Settings& settings) {
  ResultOptions options = result_options(settings);
  // `--apply` answers from the mean, whatever a shared config says.
  options.reanalysis.aggregation = Aggregation::kMean;
  Results results(options);
  const RecordStream records = open_results(settings);
  while (const auto record = records->next()) results.add(*record);
  const std::vector<Unit> units = results.take_units();
  const PolicyComparison comparison = compare_policies(units, settings.sampling.seed);
  if (const Path folder = output_folder(settings); !folder.empty()) {
    OutputSet outputs;
    write_table(comparison.table, folder, outputs);
    outputs.add(folder / kPolicyFile, policy_file_text(units, comparison.rules));
    FileList(folder, "policy").commit(outputs);
  }
  write_file("-", to_terminal(comparison.table));
}

Planner planner_for(const PolicyRule& rule, const Run& run) {
  std::vector<std::string> names =
      mapped(rule.ranks, [](const std::size_t rank) { return evidence_for_rank(rank).name(); });
  Planner planner = run.planner(names.empty() ? ConditionList() : ConditionList(names));
  planner.skip_if([least = names.empty() ? 0 : rule.threshold](const Record& record) {
    return std::ranges::max(base_distribution(record)) >= least;
  });
  return planner;
}

void warn_of_other_settings(const Record& record, const Json& fitted, Notices& notices) {
  std::vector<std::string> keys;
  for (const char* field : {"model", "intervention"}) {
    for (const auto& [key, value] : record.require(field).items()) {
      if (key != "name" && key != "conditions" && member(fitted, key) != value) keys.push_back(key);
    }
  }
  if (keys.empty()) return;
  notices.give_once(
      record.origin,
      fmt::format("the rule was fitted with another {}, so it may do worse here; fit it again",
                  join(keys, ", ")));
}

void apply_policy(const Settings& given) {
  const std::string& file = given.of<AcceptanceSettings>().policy_file;
  protect_input(file);
  if (!given.output.empty() && given.output != "-") refuse_if_input(given.output);
  const SavedRule saved = read_rule(file, given);
  const Run run(with_fitted_settings(given, saved, file), Run::Mode::kStage);
  const Settings& settings = run.settings();
  const Model& model = run.probed().model();
  if (const Json& fitted = member(saved.settings, "fingerprint");
      fitted.is_string() && fitted != model.fingerprint()) {
    throw InputError(
        fmt::format("{} was fitted for {}, and {} has other weights; give that model, or fit a "
                    "rule for this one",
                    file, saved.settings.at("name").get<std::string>(), model.name()));
  }
  RecordStream records = open_questions(settings);
  for (const Stage* stage : chain_of({&study_named("acceptance")}, settings, {"vary", "intervene"}))
    records = stage->start(std::move(records), run);
  records =
      intervene(std::move(records), run.probed(), settings.prompt, planner_for(saved.rule, run));
  QuestionReader reader({});
  Notices notices;
  const auto predict = [&](Record& record) {
    warn_of_other_settings(record, saved.settings, notices);
    if (is_base_unmeasured(record)) return;
    Prediction answer = follow_rule(reader.read(record).result, saved.rule);
    answer.text = record.choices()[answer.choice];
    record.set(kPrediction, std::move(answer));
  };
  write_records(transform_records(std::move(records), predict), settings);
  run.rest();
}

}  // namespace

void policy_command(const Settings& settings) {
  if (settings.of<AcceptanceSettings>().policy_file.empty()) {
    fit_policy(settings);
  } else {
    apply_policy(settings);
  }
}

}  // namespace kgprobe
