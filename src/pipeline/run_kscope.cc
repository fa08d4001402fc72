#include <fmt/format.h>

#include <set>

#include "kgprobe/base/strings.h"
#include "kgprobe/dataset/spool.h"
#include "kgprobe/kscope/design.h"
#include "kgprobe/kscope/question.h"
#include "pipeline/inputs.h"
#include "pipeline/kscope_stages.h"
#include "pipeline/run_folder.h"

namespace kgprobe {
namespace {

struct QuestionSurvey {
  std::size_t questions = 0;
  std::size_t without_choices = 0;
  std::size_t contexts = 0;  // Over all the questions, with "none" and the rewrites.
  bool augments = false;
};

std::vector<AnswerForm> forms_of(const Settings& settings) {
  const AnswerForm form = settings.kscope.sampling.form;
  if (form == AnswerForm::kBoth) return {AnswerForm::kChoices, AnswerForm::kOpen};
  return {form};
}

void check_design(const Record& record, const SampleOptions& options,
                  std::set<std::size_t>& tested_sizes) {
  const bool has_choices = options.form != AnswerForm::kOpen && record.has("choices");
  const std::size_t choices = has_choices ? record.choices().size() : 0;
  // Else `distract` will add choices, and the stage itself checks.
  if (has_choices || options.form != AnswerForm::kChoices)
    require_real_sample(options.wordings, choices, options);
  require_enough_samples(options.samples, options.test);
  if (has_choices && tested_sizes.insert(choices).second)
    require_passable_test(record, choices, options);
}

// Before any download or sampling, so that a slip in the last file costs nothing.
QuestionSurvey survey_questions(Settings settings) {
  if (!settings.dry_run) settings.cluster.shard.reset();  // Every shard must have the same stages.
  const AugmentOptions& augmenting = settings.kscope.augmenting;
  SampleOptions options = settings.kscope.sampling;
  QuestionSurvey survey;
  std::set<std::string> known = {kNoContext};
  std::set<std::size_t> tested_sizes;
  const RecordStream records = open_kscope_questions(settings);
  while (auto record = records->next()) {
    ++survey.questions;
    std::set<std::string> own = {kNoContext};
    for (const Context& context : read_contexts(*record)) own.insert(context.name);
    if (own.contains(augmenting.context)) {
      survey.augments = !augmenting.is_empty();
      for (const std::string& name : augmenting.names()) own.insert(augmenting.context_for(name));
    }
    survey.contexts += options.contexts.empty() ? own.size() : options.contexts.size();
    known.merge(own);
    if (!record->has("choices")) ++survey.without_choices;
    for (const AnswerForm form : forms_of(settings)) {
      options.form = form;
      if (form == AnswerForm::kChoices) record->fields["distraction"] = true;  // As it will have.
      check_for_sampling(*record, options);
      check_design(*record, options, tested_sizes);
    }
  }
  for (const std::string& name : options.contexts) {
    if (known.contains(name)) continue;
    throw InputError(fmt::format("no question has the context \"{}\"; name some of {}", name,
                                 join({known.begin(), known.end()}, ", ")));
  }
  // A rewrite that is never sampled need not be written.
  const auto is_rewrite = [&](const std::string& name) {
    return name.starts_with(augmenting.context_for(""));
  };
  survey.augments &= options.contexts.empty() || std::ranges::any_of(options.contexts, is_rewrite);
  return survey;
}

// Each stage ends before the next begins, so that the writer can go before a probed model is
// loaded.
Spool prepare_questions(const Settings& settings, const QuestionSurvey& survey,
                        std::span<StageFiles> copies) {
  const auto keep = [&](std::string_view stage, RecordStream records) {
    for (StageFiles& files : copies) records = files.keep(stage, std::move(records));
    return Spool(std::move(records), settings.output);
  };
  Spool spool = keep("paraphrase", paraphrase_stage(open_kscope_questions(settings), settings));
  if (survey.without_choices > 0 && forms_of(settings).front() == AnswerForm::kChoices) {
    spool = keep("distract", distract_stage(spool.read(), settings));
  }
  if (survey.augments) spool = keep("augment", augment_stage(spool.read(), settings));
  return spool;
}

// Those models stay loaded from stage to stage, as do the judge and the embedder, which serve every
// probed model.
void keep_loaded(const Settings& settings, std::vector<std::optional<ModelSpec>> models) {
  models.insert(models.end(), {settings.kscope.judge, settings.kscope.embedder});
  std::set<std::string> sources;
  for (const std::optional<ModelSpec>& spec : models) {
    if (spec) sources.insert(spec->name);
  }
  settings.model.loaded->keep_only(std::move(sources));
}

}  // namespace

void run_kscope(Settings settings) {
  settings.model.loaded = std::make_shared<LoadedModels>();
  if (!settings.dry_run) RunFolder::check(settings);
  const QuestionSurvey survey = survey_questions(settings);
  require_models(settings);
  const std::vector<AnswerForm> forms = forms_of(settings);
  std::vector<Model> models;
  models.reserve(settings.models.size());
  for (const ModelSpec& spec : settings.models) models.push_back(open_probed_model(spec, settings));
  if (settings.dry_run) {
    write_file(
        "-", fmt::format("{}: at most {} from each of {}, cached ones among them\n",
                         counted(survey.questions, "question"),
                         counted(survey.contexts * forms.size() * settings.kscope.sampling.samples,
                                 "response"),
                         counted(models.size(), "model")));
    return;
  }
  keep_loaded(settings, {settings.kscope.writer, settings.models.front()});
  check_helper_models(settings);
  if (forms.back() == AnswerForm::kOpen ||
      (forms.back() == AnswerForm::kAuto && survey.without_choices > 0))
    try_judge(settings);

  RunFolder folder(settings);
  std::vector<StageFiles> files;
  for (const Model& model : models) {
    for (const AnswerForm form : forms)
      files.push_back(folder.files_for(model.name() + (form == forms.front() ? "" : "-open")));
  }
  const Spool questions = prepare_questions(settings, survey, files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Model& model = models[i / forms.size()];
    keep_loaded(settings, {settings.models[i / forms.size()]});
    const Spool sampled(files[i].keep("sample", sample_stage(questions.read(), settings, model,
                                                             forms[i % forms.size()])),
                        settings.output);
    RecordStream records =
        files[i].keep("status", classify(sampled.read(), settings.kscope.sampling.test));
    if (settings.kscope.measures_features) {
      records = files[i].keep("features", features_stage(std::move(records), settings,
                                                         settings.models[i / forms.size()]));
    }
    Json entry;
    while (const auto record = records->next()) {
      folder.add_result(*record);
      entry = record->require("sampling");
    }
    folder.manifest().add_model(model, std::move(entry), files[i].names());
  }
  folder.finish();
}

}  // namespace kgprobe
