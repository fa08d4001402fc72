#include <fmt/format.h>

#include "engine/inputs.h"
#include "studies/rag/report/tables.h"
#include "studies/rag/study.h"

namespace kgprobe::rag {

FittedPolicy fit_policy(RecordSource& records, const Settings& settings) {
  Results results(settings.report);
  while (const auto record = records.next()) results.add(*record);
  const std::vector<Unit> units = results.take_units();
  FittedPolicy fitted{.table = over_units(units, policy_table)};
  fitted.table.name = "policy";
  for (const Unit& unit : units) {
    const std::vector<RetrievalRule> rules = retrieval_rules(unit);
    if (rules.empty()) {
      throw InputError(fmt::format(
          "no rule can be fitted for {}; it takes {} questions with short `answers` and passages, "
          "answered by a local model",
          unit.name.heading(), kFewestQuestions));
    }
    if (unit.original) continue;
    // Of equally good ones, the first is the simplest.
    const RetrievalRule& best = *std::ranges::max_element(
        rules, {}, [](const RetrievalRule& rule) { return rule.accuracy_on_own; });
    fitted.rules.push_back({{"dataset", unit.name.dataset},
                            {"questions", best.fitted.cutoff.items},
                            {"condition", best.retriever->main()},
                            {"threshold", best.fitted.cutoff.value},
                            {"keep_surer", best.keeps_surer},
                            {"settings", unit.settings}});
  }
  return fitted;
}

RecordStream apply_policy(const SavedRule& saved, const Run& run) {
  const auto condition = decode_or_empty<std::string>(member(saved.rule, "condition"));
  const Json& threshold = member(saved.rule, "threshold");
  const auto parsed = parse_condition(condition);
  if (!parsed || !parsed->is_retrieval() || !threshold.is_number()) saved.reject();
  const auto retrieves = [most = threshold.get<double>()](const ReadReply& base) {
    return most > 0 ? !(base.confidence() > most) : false;
  };
  auto predict = [saved, condition, retrieves, notices = Notices()](Record& record) mutable {
    saved.compare_with(record, {kAnswering.name}, notices);
    const ByName<ReadReply> replies = record.get(kReplies);
    const ReadReply base = named(replies, kBaseCondition);
    const ReadReply& informed = named(replies, condition);
    const bool keeps_base = !informed.text || (member(saved.rule, "keep_surer") == true &&
                                               base.confidence() > informed.confidence());
    Json prediction = {{"retrieve", retrieves(base)}};
    // Without the passages that it asks for, there is no reply to give yet.
    if (informed.text || !retrieves(base)) {
      prediction.update({{"condition", keeps_base ? kBaseCondition : condition},
                         {"text", value_or_null((keeps_base ? base : informed).text)}});
    }
    record.set("prediction", std::move(prediction));
  };
  const ConditionList conditions(std::vector{condition});
  return transform_records(answer(open_questions(run.settings()), run, conditions, retrieves),
                           std::move(predict));
}

}  // namespace kgprobe::rag
