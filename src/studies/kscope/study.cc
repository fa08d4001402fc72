#include <fmt/format.h>

#include "base/strings.h"
#include "engine/inputs.h"
#include "report/methods.h"
#include "studies/kscope/judge.h"
#include "studies/kscope/question_prompts.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/report/tables.h"
#include "studies/kscope/sample.h"
#include "studies/kscope/stages.h"

namespace kgprobe {
namespace {

std::vector<AnswerForm> forms_of(const Settings& settings) {
  const AnswerForm form = settings.of<KscopeSettings>().sampling.form;
  if (form == AnswerForm::kBoth) return {AnswerForm::kChoices, AnswerForm::kOpen};
  return {form};
}

void check_design(Record record, const SampleOptions& options,
                  std::set<std::size_t>& tested_sizes) {
  if (options.form == AnswerForm::kChoices)
    record.fields["distraction"] = true;  // As it will have.
  check_for_sampling(record, options);
  const bool has_choices = options.form != AnswerForm::kOpen && record.has("choices");
  const std::size_t choices = has_choices ? record.choices().size() : 0;
  // Else `distract` will add choices, and the stage itself checks.
  if (has_choices || options.form != AnswerForm::kChoices)
    require_real_sample(options.wordings, choices, options);
  require_enough_samples(options.samples, options.test);
  if (has_choices && tested_sizes.insert(choices).second)
    require_passable_test(record, choices, options);
}

void check_context_name(const std::string& name, const std::set<std::string>& known,
                        const Settings& settings) {
  if (known.contains(name)) return;
  const std::optional<Condition> condition = condition_for_context(name);
  if (!condition ||
      (condition->has_retriever() && !known.contains(condition->retriever + ":top@K"))) {
    throw InputError(
        fmt::format("no question has the context \"{}\"; name some of {}, or joined evidence such "
                    "as joined:gold",
                    name, join({known.begin(), known.end()}, ", ")));
  }
  if (condition->targets_a_rank() &&
      (settings.studies.size() == 1 || forms_of(settings).size() > 1)) {
    throw InputError(
        fmt::format("the context {} needs the choices' ranks; give `study: [acceptance, kscope]`, "
                    "with one answer form",
                    name));
  }
}

// A rewrite that is never sampled need not be written.
bool samples_a_rewrite(const Settings& settings) {
  const auto& own = settings.of<KscopeSettings>();
  const auto is_rewrite = [&](const std::string& name) {
    return contains(name, own.augmenting.context_for(""));
  };
  const std::vector<std::string>& names = own.sampling.contexts;
  return !own.augmenting.is_empty() && (names.empty() || std::ranges::any_of(names, is_rewrite));
}

// Of all the shards, since each must have the same stages.
RecordStream open_all_questions(Settings settings) {
  settings.cluster.shard.reset();
  return with_borrowed_contexts(open_variants(settings), settings);
}

void refuse_wording_of_knowledge(const Settings& settings) {
  if (settings.framings.empty() && !settings.prompt.knowledge_template) return;
  throw InputError(
      fmt::format("`{}` would have no effect, since no question has a context, passages or "
                  "evidence; add some, or leave it out",
                  settings.framings.empty() ? "knowledge_template" : "framings"));
}

std::set<std::string> check_kscope_questions(const Run& run) {
  const Settings& settings = run.settings();
  const AugmentOptions& augmenting = settings.of<KscopeSettings>().augmenting;
  SampleOptions options = sample_options(run);
  std::set<std::string> skipped = {"distract"};
  std::set<std::string> known = {kNoContext};
  bool has_evidence = !settings.graph.empty();
  std::set<std::size_t> tested_sizes;
  const RecordStream records = open_all_questions(settings);
  while (const auto record = records->next()) {
    for (const Context& context : read_contexts(*record)) known.insert(context.name);
    if (record->has("passages")) read_passages(*record);
    for (const auto& entry : member(record->fields, "passages").items())
      known.insert(entry.key() + ":top@K");
    with_own_templates({}, *record);
    has_evidence |= record->has("evidence") || record->has("noise");
    if (!record->has("choices")) skipped.clear();
    for (const AnswerForm form : forms_of(settings)) {
      options.form = form;
      check_design(*record, options, tested_sizes);
    }
  }
  if (known.size() == 1 && !has_evidence) refuse_wording_of_knowledge(settings);
  const bool has_original =
      known.contains(augmenting.context) || condition_for_context(augmenting.context);
  if (!has_original && !augmenting.is_empty() && augmenting != AugmentOptions()) {
    throw InputError(
        fmt::format("the rewrites would have no effect, since no question has the context \"{}\"; "
                    "name another with `augment_context`, or leave them out",
                    augmenting.context));
  }
  for (const std::string& name : augmenting.names()) {
    if (has_original) known.insert(augmenting.context_for(name));
  }
  for (const std::string& name : options.contexts)
    check_context_name(without_framing(name, settings.framings), known, settings);
  if (!has_original || !samples_a_rewrite(settings)) skipped.insert("augment");
  return skipped;
}

// Opens the writer, the judge and the embedder, and tries the judge if answers will be open.
void check_helpers(const Run& run) {
  const auto& own = run.settings().of<KscopeSettings>();
  const std::vector<AnswerForm> forms = forms_of(run.settings());
  bool checks_meaning = false;
  bool has_open_answers = forms.back() == AnswerForm::kOpen;
  const RecordStream records = open_questions(run.settings());
  while (const auto record = records->next()) {
    checks_meaning |= own.sampling.wordings > 1 && read_wordings(*record).size() == 1;
    if (record->has("choices")) continue;
    checks_meaning |= forms.front() == AnswerForm::kChoices && !record->has("distractors");
    has_open_answers |= forms.back() == AnswerForm::kAuto;
  }
  if (own.writer) open_helper(*own.writer, run);
  if (own.embedder && (own.measures_features || (!own.judge && checks_meaning)))
    run.runtime(*own.embedder).embedder();
  if (!own.judge) return;
  Judge judge(open_helper(*own.judge, run));
  if (has_open_answers && run.mode() == Run::Mode::kWhole)
    judge.require_trial(Judge::Task::kSameAnswer);
}

void check_kscope_models(const Run& run) {
  const Settings& settings = run.settings();
  for (const ModelSpec& spec : settings.models) {
    const Model& model = run.runtime(spec, generates_responses(settings)).model();
    const PromptSetup setup(settings.prompt, suited_to(model, sample_options(run)));
    if (!model.is_served()) RequestEncoder(model, settings.prompt.format, setup.examples.usual());
  }
  if (run.mode() != Run::Mode::kPreview) check_helpers(run);
}

std::vector<Study::Pass> open_pass(const Settings& settings) {
  if (forms_of(settings).size() == 1) return {};
  Study::Pass pass{"-open", settings};
  pass.settings.of<KscopeSettings>().sampling.form = AnswerForm::kOpen;
  return {pass};
}

std::vector<std::string> status_measures() {
  std::vector<std::string> names(kStatusNames.begin(), kStatusNames.end());
  names.emplace_back("success_gain");
  return names;
}

}  // namespace

Study kscope_study() {
  return {.name = "kscope",
          .question = "What does the model know, and does context change it?",
          .aim = "characterised what models know with KScope" + cite("xiao2025kscope"),
          .starter = {"starter/kscope.yaml", "demo/contexts.jsonl"},
          .stages = kscope_stages(),
          .settings = kscope_settings,
          .scores = [](const Settings& settings) { return !generates_responses(settings); },
          .check_questions = check_kscope_questions,
          .check_models = check_kscope_models,
          .further_passes = open_pass,
          .describe =
              [](const Run&, const Record& last) {
                return last.has(kSampling) ? last[kSampling] : Json::object();
              },
          .has_results = is_sampled,
          .analyse = analyse_statuses,
          .measures = status_measures(),
          .explain = explain_responses,
          .exporter = status_exporter};
}

}  // namespace kgprobe
