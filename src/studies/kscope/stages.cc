#include "studies/kscope/stages.h"

#include <fmt/format.h>

#include "engine/chain.h"
#include "studies/kscope/question.h"
#include "studies/kscope/sample.h"

namespace kgprobe {
namespace {

constexpr std::size_t kWrittenAtOnce = 48;

const KscopeSettings& own_settings(const Run& run) { return run.settings().of<KscopeSettings>(); }

// In a run, `paraphrase` has borrowed them.
RecordStream if_alone_borrow(RecordStream records, const Run& run) {
  return run.mode() == Run::Mode::kStage
             ? with_borrowed_contexts(std::move(records), run.settings())
             : std::move(records);
}

Runtime* embedder_of(const Run& run) {
  const std::optional<ModelSpec>& spec = own_settings(run).embedder;
  return spec ? &run.runtime(*spec) : nullptr;
}

std::shared_ptr<Writer> make_writer(const Run& run) {
  const auto open = [&run] {
    if (const auto& writer = own_settings(run).writer) return open_helper(*writer, run);
    if (run.settings().models.empty())
      throw InputError("no model is named to write with; give --writer MODEL");
    return open_helper(run.settings().models.front(), run);
  };
  return std::make_shared<Writer>(open, own_settings(run).writer_temperature,
                                  run.settings().sampling.seed);
}

std::shared_ptr<MeaningCheck> make_meaning_check(const Run& run) {
  MeaningCheck::Options options{.embedder = embedder_of(run)};
  if (const auto& judge = own_settings(run).judge)
    options.open_judge = [spec = *judge, &run] { return open_helper(spec, run); };
  return std::make_shared<MeaningCheck>(std::move(options));
}

std::vector<std::string> numbered_copies(const std::string& text, std::size_t count) {
  std::vector<std::string> copies = {text};
  while (copies.size() < count) copies.push_back(fmt::format("{} {}", copies.size(), text));
  return copies;
}

RecordStream start_paraphrase(RecordStream records, const Run& run) {
  const std::size_t wordings = own_settings(run).sampling.wordings;
  return run.change(with_borrowed_contexts(std::move(records), run.settings()),
                    {.name = "paraphrase", .at_once = kWrittenAtOnce},
                    paraphrase(make_writer(run), make_meaning_check(run), wordings),
                    [wordings](Record& record) {
                      record.set("paraphrases", numbered_copies(record.question(), wordings));
                    });
}

RecordStream start_distract(RecordStream records, const Run& run) {
  const std::size_t count = own_settings(run).distractors;
  return run.change(
      if_alone_borrow(std::move(records), run), {.name = "distract", .at_once = kWrittenAtOnce},
      distract(make_writer(run), make_meaning_check(run), count), [count](Record& record) {
        record.fields.update(
            {{"choices", numbered_copies(record.accepted_answers().at(0), count + 1)},
             {"answer", 0}});
      });
}

RecordStream start_augment(RecordStream records, const Run& run) {
  const AugmentOptions& options = own_settings(run).augmenting;
  records = if_alone_borrow(std::move(records), run);
  if (condition_for_context(options.context))
    records = supply_contexts(std::move(records), {options.context}, run);
  return run.change(std::move(records), {.name = "augment", .at_once = kWrittenAtOnce},
                    augment(make_writer(run), options), [&options](Record& record) {
                      Json contexts = contexts_by_name(record);
                      const std::string text =
                          choose_contexts(record, {options.context}).at(0).text;
                      for (const std::string& name : options.names())
                        contexts[options.context_for(name)] = fmt::format("{}: {}", name, text);
                      record.set("contexts", std::move(contexts));
                    });
}

Json knowledge_settings(const Run& run) {
  const Settings& settings = run.settings();
  Json described = Json::object();
  if (const Graph* graph = run.graph())
    described.update(
        {{"graph", graph->fingerprint()}, {"style", StatementStyle(settings.style).name()}});
  if (settings.sampling.max_statements)
    described["max_statements"] = *settings.sampling.max_statements;
  if (!settings.framings.empty()) described["framings"] = settings.framings;
  return described;
}

RecordStream start_sample(RecordStream records, const Run& run) {
  if (run.mode() == Run::Mode::kStage && own_settings(run).sampling.form == AnswerForm::kBoth)
    throw InputError("a single stage asks in one form; give --answer-form choices or open");
  const SampleOptions options = sample_options(run);
  Runtime& runtime = run.probed(generates_responses(run.settings()));
  records = supply_contexts(if_alone_borrow(std::move(records), run), options.contexts, run);
  if (run.mode() == Run::Mode::kPreview)
    return preview_sampling(std::move(records), runtime, run.settings().prompt, options,
                            run.preview());
  const auto& judge = own_settings(run).judge;
  return sample(std::move(records), runtime, run.settings().prompt, options,
                knowledge_settings(run), judge ? open_helper(*judge, run) : nullptr);
}

RecordStream start_status(RecordStream records, const Run& run) {
  return change_records(std::move(records), {.name = "status"},
                        classify(own_settings(run).sampling.test));
}

RecordStream start_features(RecordStream records, const Run& run) {
  const Settings& settings = run.settings();
  // Each thread runs the models itself, and on a GPU holds buffers of its own.
  const std::string device = resolve_device(settings.model.device);
  const std::size_t threads = device == "cpu" ? settings.model.threads.value_or(cores_at_hand()) + 1
                                              : 2 * gpu_indices(device).size();
  return change_records(
      if_alone_borrow(std::move(records), run), {.name = "features", .at_once = threads},
      add_features(settings.models.empty() ? nullptr : &run.probed(), embedder_of(run),
                   with_framings(own_settings(run).sampling.contexts, settings.framings)));
}

bool has_rewrites(const Settings& settings) {
  return !settings.of<KscopeSettings>().augmenting.is_empty();
}

bool samples_knowledge(const Settings& settings) {
  return settings.of<KscopeSettings>().sampling.contexts != std::vector<std::string>{kNoContext};
}

bool may_reason(const Settings& settings) {
  return !settings.of<KscopeSettings>().sampling.is_short();
}

bool asks_with_choices(const Settings& settings) {
  const AnswerForm form = settings.of<KscopeSettings>().sampling.form;
  return form == AnswerForm::kChoices || form == AnswerForm::kBoth;
}

}  // namespace

RecordStream with_borrowed_contexts(RecordStream records, const Settings& settings) {
  for (const auto& [name, file] : settings.of<KscopeSettings>().context_files)
    records = borrow_context(std::move(records), name, {file, "", settings.layout});
  return records;
}

SampleOptions sample_options(const Run& run) {
  SampleOptions options = own_settings(run).sampling;
  if (options.form == AnswerForm::kBoth) options.form = AnswerForm::kChoices;
  options.max_new_tokens = run.settings().max_new_tokens;
  options.seed = run.settings().sampling.seed;
  options.contexts = with_framings(std::move(options.contexts), run.settings().framings);
  return options;
}

// The prompt settings are the probed model's, so a helper has its own defaults.
std::unique_ptr<Responder> open_helper(const ModelSpec& spec, const Run& run) {
  if (spec == own_settings(run).judge) run.keep_loaded(spec);
  const FormatOptions& format = run.settings().prompt.format;
  return std::make_unique<Responder>(
      run.runtime(spec, /*only_samples=*/true),
      FormatOptions{.chat_date = format.chat_date, .thinking = format.thinking});
}

std::vector<Stage> kscope_stages() {
  using enum Stage::Phase;
  const std::string writing = "model batch_samples chat_date thinking contexts_from writer ";
  return after_shared_stages({
      {.name = "paraphrase",
       .help = "Reword each question",
       .example =
           "-i contexts.jsonl --writer google/flan-t5-small --paraphrases 3 -o reworded.jsonl",
       .uses = writing + "paraphrases judge embedder",
       .phase = kQuestions,
       .work = Stage::Work::kAlone,
       .start = start_paraphrase},
      {.name = "distract",
       .help = "Give open questions wrong choices",
       .example = "-i reworded.jsonl --writer google/flan-t5-small -o choices.jsonl",
       .uses = writing + "distractors judge embedder",
       .phase = kQuestions,
       .work = Stage::Work::kAlone,
       .needs = {"`answer_form: choices` or `both`", asks_with_choices},
       .start = start_distract},
      {.name = "augment",
       .help = "Add rewrites of a context",
       .example = "-i choices.jsonl --augmentations credibility -o augmented.jsonl",
       .uses = writing + "augmenting",
       .only_if = {{"augment_context", {"`augmentations` or `rewrites`", has_rewrites}}},
       .phase = kQuestions,
       .work = Stage::Work::kAlone,
       .start = start_augment},
      {.name = "sample",
       .help = "Draw many responses, without and with context",
       .example =
           "-i augmented.jsonl --model google/flan-t5-small --answer-style short -o sampled.jsonl",
       .uses = "model check_prompts batch_tokens batch_samples format templates graph statements "
               "framings contexts_from paraphrases contexts sampling max_new_tokens judge test",
       .only_if = {{"framings knowledge_template",
                    {"other `contexts` than none", samples_knowledge}},
                   {"max_new_tokens", {"`responses: generated`", generates_responses}},
                   {"reading", {"`answer_style: reasoning`", may_reason}}},
       .work = Stage::Work::kAlone,
       .start = start_sample,
       .preview = start_sample,
       .check_field = &kSamplesCheck},
      {.name = "status",
       .help = "Tell from the responses what the model knows",
       .example = "-i sampled.jsonl --rule released -o statuses.jsonl",
       .uses = "test",
       .start = start_status},
      {.name = "features",
       .help = "Measure each context's length, overlap and perplexity",
       .example = "-i statuses.jsonl --model google/flan-t5-small -o features.jsonl",
       .uses = "model contexts_from contexts embedder",
       .work = Stage::Work::kAlone,
       .needs = features_requirement(),
       .start = start_features},
  });
}

}  // namespace kgprobe
