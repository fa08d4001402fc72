#include <fmt/format.h>

#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/acceptance/score.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/file_list.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"
#include "pipeline/policy_file.h"
#include "pipeline/scoring_job.h"

namespace kgprobe {
namespace {

void fit_policy(const Settings& settings) {
  ResultOptions options = settings.report.results;
  // `--apply` answers from the mean, whatever a shared config says.
  options.reanalysis.aggregation = Aggregation::kMean;
  Results results(options);
  const std::vector<Unit> units = read_units(open_results(settings), results);
  const PolicyComparison comparison = compare_policies(units, settings.sampling.seed);
  if (const Path folder = output_folder(settings); !folder.empty()) {
    OutputSet outputs;
    write_table(comparison.table, folder, outputs);
    outputs.add(folder / kPolicyFile, policy_file_text(units, comparison.rules));
    FileList(folder, "policy").commit(outputs);
  }
  write_file("-", to_terminal(comparison.table));
}

Planner planner_for(const PolicyRule& rule, Settings settings, const std::optional<Graph>& graph) {
  std::vector<std::string> names;
  names.reserve(rule.ranks.size());
  for (const std::size_t rank : rule.ranks) names.push_back(evidence_for_rank(rank).name());
  if (!names.empty()) settings.conditions = ConditionList(names);
  Planner planner = make_planner(settings, graph);
  planner.skip_from_confidence(names.empty() ? 0 : rule.threshold);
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
  const SavedRule saved = read_rule(given.policy_file, given);
  const Settings settings = with_fitted_settings(given, saved, given.policy_file);
  const Model model = open_one_model(settings, /*checks_prompts=*/true);
  if (const Json& fitted = member(saved.settings, "fingerprint");
      fitted.is_string() && fitted != model.fingerprint()) {
    throw InputError(
        fmt::format("{} was fitted for {}, and {} has other weights; give that model, or fit a "
                    "rule for this one",
                    given.policy_file, saved.settings.at("name").get<std::string>(), model.name()));
  }
  const std::optional<Graph> graph = open_graph_if_named(settings);
  ScoringJob job(model, settings.usable_cache());
  RecordStream records = with_evidence(open_questions(settings), settings, graph);
  records = stratify(score(std::move(records), model, job.queue(), settings.prompt),
                     settings.band_edges());
  records = intervene(std::move(records), model, job.queue(), settings.prompt,
                      planner_for(saved.rule, settings, graph));
  QuestionReader reader({});
  Notices notices;
  write_records(transform_records(std::move(records),
                                  [&](Record& record) {
                                    warn_of_other_settings(record, saved.settings, notices);
                                    if (is_base_unmeasured(record)) return;
                                    const PolicyAnswer answer =
                                        follow_rule(reader.read(record).result, saved.rule);
                                    record.set("prediction",
                                               {{"choice", answer.choice},
                                                {"text", record.choices()[answer.choice]},
                                                {"probs", answer.probs},
                                                {"prompts", answer.prompts}});
                                  }),
                settings);
  job.finish();
}

}  // namespace

void policy_command(const Settings& settings) {
  if (settings.policy_file.empty()) {
    fit_policy(settings);
  } else {
    apply_policy(settings);
  }
}

}  // namespace kgprobe
