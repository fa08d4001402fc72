#include "studies/rag/study.h"

#include <fmt/format.h>

#include "engine/bindings.h"
#include "engine/chain.h"
#include "engine/inputs.h"
#include "studies/rag/asker.h"
#include "studies/rag/report/measures.h"
#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

bool has_local_model(const Settings& settings) {
  return settings.models.empty() ||
         std::ranges::any_of(settings.models, [](const ModelSpec& spec) { return !spec.server; });
}

// clang-format off
std::vector<Setting> own_settings(Settings& settings) {
  auto& own = settings.of<OwnSettings>();
  const Requirement has_method = {"an `attribution`", [](const Settings& given) { return given.of<OwnSettings>().attribution != Method::kNone; }};
  const Requirement has_surrogate = {"`attribution: surrogate`", [](const Settings& given) { return given.of<OwnSettings>().attribution == Method::kSurrogate; }};
  return {
      {"attribution", "attributing", "How a reply is traced to its sources: by leaving out each in turn, or by a linear fit on random sets of them",
       bind::enumerator(own.attribution, kMethodNames)},
      {"sources", "attributing", "Whether a reply is traced to whole passages or to sentences",
       bind::enumerator(own.sources, kSourceKindNames), "", has_method},
      {"masks", "attributing", "How many random sets of sources that linear fit uses",
       bind::number(own.masks, 8, 10'000), "", has_surrogate},
      {"worth", "attributing", "Also score the right answer with each passage alone, and write that as TREC qrels",
       bind::flag(own.measures_worth)},
  };
}
// clang-format on

void require_passage_conditions(const Settings& settings) {
  const auto other = settings.conditions.one_for_choices();
  if (!other || settings.conditions.is_default() || settings.studies.size() > 1) return;
  throw InputError(fmt::format(
      "the condition {} needs choices; with passages, name top, gold-alone, gold-among, gold-at, "
      "gold-last, no-gold, swapped or echo",
      other->name()));
}

RecordStream start_answer(RecordStream records, const Run& run) {
  require_passage_conditions(run.settings());
  return answer(std::move(records), run, run.settings().conditions.on_passages());
}

std::set<std::string> check_questions(const Run& run) {
  require_passage_conditions(run.settings());
  const RecordStream records = open_variants(run.settings());
  while (const auto record = records->next()) {
    read_passages(*record);
    counter_answers(*record);
    logged_response(*record);
    templates_for(run.settings().prompt, *record);
  }
  return {};
}

void check_models(const Run& run) {
  for (const ModelSpec& spec : run.settings().models) {
    const Model& model = run.runtime(spec, /*only_samples=*/true).model();
    const Examples examples = solved_examples(run.settings().prompt);
    if (!model.is_served()) RequestEncoder(model, run.settings().prompt.format, examples.usual());
  }
}

std::vector<Stage> stages() {
  const std::string asking =
      "model batch_tokens batch_samples max_new_tokens format templates conditions ";
  std::vector<Stage> all = after_shared_stages(
      {{.name = "answer",
        .help = "Have the model reply without and with the passages",
        .example = "-i swapped.jsonl --model google/flan-t5-small -o answered.jsonl",
        .uses = asking + "check_prompts framings",
        .work = Stage::Work::kAlone,
        .start = start_answer,
        .preview = start_answer,
        .check_field = &kRepliesCheck,
        .keeps_passages = true},
       {.name = "attribute",
        .help = "Find the passages or sentences that a reply rests on",
        .example = "-i answered.jsonl --model google/flan-t5-small --sources sentences -o "
                   "attributed.jsonl",
        .uses = asking + "attributing",
        .work = Stage::Work::kScores,
        .needs = {"a model that is not served", has_local_model},
        .start = attribute,
        .preview = attribute,
        .keeps_passages = true}});
  std::erase_if(
      all, [](const Stage& one) { return one.name == "ground" || one.name == "extract-paths"; });
  return all;
}

}  // namespace

Study study() {
  return {
      .name = "rag",
      .question = "Does the model listen to its retrieved passages?",
      .aim = "measured how models use retrieved passages",
      .starter = {"starter/rag.yaml", "demo/retrieved.jsonl"},
      .stages = stages(),
      .keeps_passages = true,
      .suits = [](const Record& first) { return !first.has("choices") && has_passages(first); },
      .settings = own_settings,
      .scores = has_local_model,
      .check_questions = check_questions,
      .check_models = check_models,
      .describe = [](const Run&, const Record& last) { return settings_in(last); },
      .has_results = has_results,
      .analyse = analyse,
      .measures = mapped(all_measures(), [](const Measure& one) { return std::string(one.name); }),
      .explain = explain,
      .exporter = exporter,
      .fit_policy = fit_policy,
      .apply_policy = apply_policy};
}

}  // namespace kgprobe::rag
