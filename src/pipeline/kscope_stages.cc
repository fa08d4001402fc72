#include "pipeline/kscope_stages.h"

#include "kgprobe/kscope/borrowed_contexts.h"
#include "kgprobe/kscope/distract.h"
#include "kgprobe/kscope/features.h"
#include "kgprobe/kscope/paraphrase.h"
#include "kgprobe/kscope/preview.h"
#include "kgprobe/kscope/question.h"
#include "kgprobe/model/embedder.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"

namespace kgprobe {
namespace {

// The prompt settings are the probed model's, so a helper has its own defaults.
std::unique_ptr<Responder> open_helper(const ModelSpec& spec, const Settings& settings) {
  ModelOptions options = model_options(settings);
  options.only_samples = true;
  return std::make_unique<Responder>(Model(spec, options),
                                     FormatOptions{.chat_date = settings.prompt.format.chat_date,
                                                   .thinking = settings.prompt.format.thinking});
}

std::shared_ptr<Writer> make_writer(const Settings& settings) {
  const auto open = [&settings] {
    if (settings.kscope.writer) return open_helper(*settings.kscope.writer, settings);
    if (settings.models.empty())
      throw InputError("no model is named to write with; give --writer MODEL");
    return open_helper(settings.models.front(), settings);
  };
  return std::make_shared<Writer>(open, settings.kscope.writer_temperature, settings.sampling.seed);
}

std::shared_ptr<MeaningCheck> make_meaning_check(const Settings& settings) {
  MeaningCheck::Options options{.embedder = settings.kscope.embedder,
                                .model_options = model_options(settings)};
  if (const auto& judge = settings.kscope.judge)
    options.open_judge = [spec = *judge, &settings] { return open_helper(spec, settings); };
  return std::make_shared<MeaningCheck>(std::move(options));
}

// Whether the writer will be asked for any paraphrase or distractor.
bool needs_meaning_check(const Settings& settings) {
  const SampleOptions& options = settings.kscope.sampling;
  const bool distracts = options.form == AnswerForm::kChoices || options.form == AnswerForm::kBoth;
  const RecordStream records = open_questions(settings);
  while (const auto record = records->next()) {
    if ((options.wordings > 1 && read_wordings(*record).size() == 1) ||
        (distracts && !record->has("choices") && !record->has("distractors")))
      return true;
  }
  return false;
}

SampleOptions sample_options(const Settings& settings, AnswerForm form) {
  SampleOptions options = settings.kscope.sampling;
  options.form = form;
  options.seed = settings.sampling.seed;
  return options;
}

}  // namespace

RecordStream open_kscope_questions(const Settings& settings) {
  RecordStream records = open_questions(settings);
  for (const auto& [name, file] : settings.kscope.context_files)
    records = borrow_context(std::move(records), name, {file, "", settings.layout});
  return records;
}

RecordStream paraphrase_stage(RecordStream records, const Settings& settings) {
  return paraphrase(std::move(records), make_writer(settings), make_meaning_check(settings),
                    settings.kscope.sampling.wordings);
}

RecordStream distract_stage(RecordStream records, const Settings& settings) {
  return distract(std::move(records), make_writer(settings), make_meaning_check(settings),
                  settings.kscope.distractors);
}

RecordStream augment_stage(RecordStream records, const Settings& settings) {
  return augment(std::move(records), make_writer(settings), settings.kscope.augmenting);
}

RecordStream sample_stage(RecordStream records, const Settings& settings, const Model& model,
                          AnswerForm form) {
  const auto& judge = settings.kscope.judge;
  return sample(std::move(records), model, settings.prompt.format, sample_options(settings, form),
                judge ? open_helper(*judge, settings) : nullptr);
}

RecordStream features_stage(RecordStream records, const Settings& settings,
                            const std::optional<ModelSpec>& model) {
  return add_features(std::move(records), {model, settings.kscope.embedder, model_options(settings),
                                           settings.kscope.sampling.contexts});
}

void print_sampling_prompts(const Settings& settings) {
  require_models(settings);
  const AnswerForm form = settings.kscope.sampling.form;
  const SampleOptions options =
      sample_options(settings, form == AnswerForm::kBoth ? AnswerForm::kAuto : form);
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  for (const ModelSpec& spec : settings.models) {
    const Model model = open_probed_model(spec, settings);
    const auto encoder = model.is_served()
                             ? nullptr
                             : std::make_unique<RequestEncoder>(model, settings.prompt.format);
    const RecordStream records = open_kscope_questions(settings);
    while (const auto record = records->next()) {
      for (const SamplingPrompt& one : sampling_prompts(*record, suited_to(model, options))) {
        Json fields = {{"model", model.name()},
                       {"dataset", record->text("dataset")},
                       {"id", record->id()},
                       {"context", one.context},
                       {"prompt", encoder ? encoder->full_text(one.text) : one.text}};
        if (encoder) fields["prompt_ids"] = encoder->encode_prompt(one.text);
        file.write(dumped(fields) + '\n');
      }
    }
  }
  file.commit();
}

Model open_probed_model(const ModelSpec& spec, const Settings& settings) {
  ModelOptions options = model_options(settings);
  options.only_samples = settings.kscope.sampling.source == ResponseSource::kGenerated;
  Model model(spec, options);
  if (!model.is_served()) RequestEncoder(model, settings.prompt.format);
  return model;
}

void check_helper_models(const Settings& settings) {
  const KscopeSettings& own = settings.kscope;
  if (own.writer) open_helper(*own.writer, settings);
  if (own.judge) open_helper(*own.judge, settings);
  if (own.embedder && (own.measures_features || (!own.judge && needs_meaning_check(settings))))
    share_embedder(*own.embedder, model_options(settings));
}

void try_judge(const Settings& settings) {
  if (const auto& judge = settings.kscope.judge)
    Judge(open_helper(*judge, settings)).require_trial(Judge::Task::kSameAnswer);
}

void paraphrase_command(const Settings& settings) {
  write_records(paraphrase_stage(open_kscope_questions(settings), settings), settings);
}

void distract_command(const Settings& settings) {
  write_records(distract_stage(open_kscope_questions(settings), settings), settings);
}

void augment_command(const Settings& settings) {
  write_records(augment_stage(open_kscope_questions(settings), settings), settings);
}

void sample_command(const Settings& settings) {
  const Model model = open_probed_model(only_model(settings), settings);
  write_records(
      sample_stage(open_kscope_questions(settings), settings, model, settings.kscope.sampling.form),
      settings);
}

void status_command(const Settings& settings) {
  write_records(classify(open_questions(settings), settings.kscope.sampling.test), settings);
}

void features_command(const Settings& settings) {
  const auto model = settings.models.empty() ? std::nullopt : std::optional(only_model(settings));
  write_records(features_stage(open_kscope_questions(settings), settings, model), settings);
}

}  // namespace kgprobe
