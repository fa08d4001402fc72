#include "engine/chain.h"
#include "engine/inputs.h"
#include "studies/acceptance/report/policy.h"
#include "studies/acceptance/report/results.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

PolicyRule rule_in(const SavedRule& saved) {
  const Json& threshold = member(saved.rule, "threshold");
  const Json& ranks = member(saved.rule, "ranks");
  const auto is_rank = [](const Json& rank) { return as_count(rank).value_or(0) > 0; };
  if (!threshold.is_number() || !ranks.is_array() || !std::ranges::all_of(ranks, is_rank))
    saved.reject();
  const auto distinct = ranks.get<std::set<std::size_t>>();
  return {threshold, {distinct.begin(), distinct.end()}};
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

}  // namespace

FittedPolicy fit_evidence_policy(RecordSource& records, const Settings& settings) {
  AcceptanceSettings own = settings.of<AcceptanceSettings>();
  // `--apply` answers from the mean, whatever a shared config says.
  own.reanalysis.aggregation = Aggregation::kMean;
  Results results(settings.report, own);
  while (const auto record = records.next()) results.add(*record);
  const std::vector<Unit> units = results.take_units();
  const PolicyComparison comparison = compare_policies(units, settings.sampling.seed);
  FittedPolicy fitted{.table = comparison.table};
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (units[i].original) continue;
    fitted.rules.push_back({{"dataset", units[i].name.dataset},
                            {"questions", units[i].questions.size()},
                            {"threshold", comparison.rules[i].threshold},
                            {"ranks", comparison.rules[i].ranks},
                            {"settings", units[i].settings}});
  }
  return fitted;
}

RecordStream apply_evidence_policy(const SavedRule& saved, const Run& run) {
  const Settings& settings = run.settings();
  const PolicyRule rule = rule_in(saved);
  RecordStream records = open_questions(settings);
  for (const Stage* stage :
       chain_of({&study_named("acceptance")}, settings, {"vary", "swap", "intervene"}))
    records = stage->start(std::move(records), run);
  records = intervene(std::move(records), run.probed(), settings.prompt, planner_for(rule, run));
  auto predict = [saved, rule, reader = std::make_shared<QuestionReader>(Reanalysis()),
                  notices = Notices()](Record& record) mutable {
    saved.compare_with(record, {"model", "intervention"}, notices);
    if (is_base_unmeasured(record)) return;
    Prediction answer = follow_rule(reader->read(record).result, rule);
    answer.text = record.choices()[answer.choice];
    record.set(kPrediction, std::move(answer));
  };
  return transform_records(std::move(records), std::move(predict));
}

}  // namespace kgprobe
