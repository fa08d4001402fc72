#include "engine/setting_table.h"

#include "base/strings.h"
#include "dataset/named_data.h"
#include "engine/bindings.h"
#include "engine/chain.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxThreads = 1024;
constexpr std::size_t kMaxResamples = 100'000;

Setting::Binding bind_conditions(ConditionList& field) {
  return {.shape = Setting::Shape::kList,
          .hint = "NAME,...",
          .assign =
              [&field](const GivenValue& given) {
                field = ConditionList(bind::comma_separated(given));
              },
          .show = [&field] { return Json(field.names()); }};
}

Setting::Binding bind_studies(Settings& settings) {
  Setting::Binding binding = bind::studies(settings.studies);
  binding.assign = [&settings, assign = binding.assign](const GivenValue& given) {
    assign(given);
    settings.is_study_given = true;
  };
  return binding;
}

Setting::Binding bind_gates(std::vector<Gate>& field) {
  const auto assign = [&field](const GivenValue& given) {
    field.clear();
    if (given.value.kind == YamlValue::Kind::kList && given.value.items.empty()) return;
    for (const GivenValue& item : bind::items_of(given))
      field.push_back(parse_gate(bind::text_of(item)));
  };
  return {.shape = Setting::Shape::kList,
          .hint = "'MEASURE <= N'",
          .assign = assign,
          .show = [&field] { return Json(mapped(field, &Gate::text)); },
          .takes_one_word = true};
}

// clang-format off
std::vector<Setting> shared_settings(Settings& settings) {
  ModelOptions& model = settings.model;
  PromptOptions& prompt = settings.prompt;
  const Requirement has_graph = graph_requirement();
  const Requirement has_variants = variants_requirement();
  const Requirement has_tolerance = {"a `tolerance`", [](const Settings& given) { return given.sampling.tolerance.has_value(); }};
  const Requirement has_run = {"a `trec_run`", [](const Settings& given) { return !given.trec.runs.empty(); }};
  const Requirement scores = {"a study that scores, or `responses: scored`", has_scoring_study};
  return {
      {"study", "study", "The studies to run; by default acceptance, or rag for questions with passages and no choices",
       bind_studies(settings)},
      {"questions", "questions", "Files of questions or records; a stage's default is stdin",
       bind::paths(settings.questions, "FILE|NAME", is_data_name), "-i,--input"},
      {"columns", "layout", "The file's own names for question, choices, answer, id and so on",
       bind::columns(settings.layout.columns)},
      {"answers_from", "layout", "How the answer keys are written, where the file leaves that open",
       bind::key_style(settings.layout.answers_from)},
      {"labels", "layout", "For each file of questions, one with its answer keys, a line each",
       bind::paths(settings.labels, "FILE", nullptr)},
      {"trec_run", "layout", "Rankings in TREC's format, which give the questions their passages",
       bind::paths(settings.trec.runs, "FILE", nullptr)},
      {"corpus", "layout", "The passages that those rank, as in BEIR's corpus.jsonl",
       bind::path(settings.trec.corpus, "FILE"), "", has_run},
      {"qrels", "layout", "Which of those are gold, in TREC's format or BEIR's",
       bind::path(settings.trec.qrels, "FILE"), "", has_run},
      {"encoding", "layout", "Of question and graph files that are not UTF-8, such as windows-1252",
       bind::encoding(settings.layout.encoding)},
      {"dataset", "layout", "The data set's name in records; by default the file's",
       bind::text(settings.dataset, "NAME")},
      {"limit", "layout", "Take only the first N questions of each file",
       bind::count(settings.limit)},
      {"output", "output", "A folder for run, report, compare and policy, else a file or stdout",
       bind::path(settings.output, "PATH"), "-o"},

      {"rotations", "variants", "Also ask each question with its choices rotated by 1 to N places",
       bind::number(settings.variants.rotations)},
      {"wordings", "variants", "Also ask each question in these other wordings",
       bind::names_or_paths(settings.variants.wordings, "exam|friendly|terse|all|paraphrases|FILE",
                            is_built_in_wording)},
      {"vary_limit", "variants", "Give only the first N questions those variants",
       bind::count(settings.variants.limit), "", has_variants},

      {"graph", "graph", "An edge list, a ConceptNet dump, an index, or conceptnet/5.6",
       bind::path(settings.graph, "FILE|NAME", is_data_name)},
      {"graph_columns", "graph", "The graph's columns in order, such as head,relation,tail; or by name, as head=drug",
       bind::names(settings.graph_layout.columns, "ROLE,..."), "", has_graph},
      {"graph_names", "graph", "Files that give the graph's ids their names, an id and a name on each line",
       bind::paths(settings.graph_layout.name_files, "FILE", nullptr), "", has_graph},
      {"graph_encoding", "graph", "The graph's encoding, if it differs from the questions'",
       bind::encoding(settings.graph_layout.encoding), "", has_graph},
      {"graph_preset", "graph", "How the graph is merged and pruned",
       bind::enumerator(settings.graph_preset, {"auto", "conceptnet", "qagnn", "none"}), "", has_graph},
      {"answer_concepts", "grounding", "Which of a choice's concepts a path may end at",
       bind::enumerator(settings.grounding.answer_concepts, kAnswerConceptsNames)},
      {"cloze", "grounding", "How a choice is put into its question for grounding",
       bind::enumerator(settings.grounding.cloze, kClozeNames)},
      {"style", "statements", "How a path is worded",
       bind::path(settings.style, "phrases|names|labels|FILE", StatementStyle::is_built_in), "", has_graph},
      {"max_statements", "statements", "Keep a seeded sample of N statements for each choice",
       bind::count(settings.sampling.max_statements)},
      {"conditions", "conditions", "Such as rival@2, noise, controls, joined or top@5; by default paper,top, and rag for that study",
       bind_conditions(settings.conditions)},
      {"framings", "framings", "Your own ways to present knowledge, such as {rumour: 'Rumour has it: {statement}'}",
       bind::named_texts(settings.framings, "{rumour: \"Rumour has it: {statement}\"}", check_framing)},
      {"tolerance", "tolerance", "Draw a condition's statements until its 95% error bound is under 1.96 E",
       bind::fraction(settings.sampling.tolerance)},
      {"min_statements", "tolerance", "With a tolerance, draw at least N statements",
       bind::number(settings.sampling.min_statements, 3), "", has_tolerance},
      {"seed", "working", "The seed of every sample and of the noise",
       bind::number(settings.sampling.seed)},

      {"models", "model", "A Hugging Face name, a folder, or '{url: URL, name: NAME}'",
       bind::models(settings.models), "--model"},
      {"device", "model", "Where the model runs; a list of GPUs gets a replica on each",
       bind::text(model.device, "auto|cpu|cuda|cuda:N,...")},
      {"dtype", "model", "The precision; auto is bfloat16 on a GPU that has it, and else float32",
       bind::text(model.dtype, "auto|float32|bfloat16|int8")},
      {"stock_kernels", "model", "Use libtorch's plain operations, in place of kgprobe's tuned kernels",
       bind::flag(model.stock_kernels)},
      {"check_prompts", "check_prompts", "In lower precision, rescore N prompts of each stage in float32",
       bind::number(model.check_prompts)},
      {"threads", "working", "Threads that prepare prompts, and that score on a CPU; by default one for each core",
       bind::count(model.threads, kMaxThreads)},
      {"batch_tokens", "batch_tokens", "Prompt tokens in a batch; by default 1536 on a CPU, up to 16384 on a GPU, 1024 for a server",
       bind::count(model.batch_tokens, INT32_MAX)},
      {"batch_samples", "batch_samples", "Responses that each worker writes at once; by default 128",
       bind::count(model.batch_samples, INT32_MAX)},
      {"max_tokens", "model", "Refuse a longer prompt; by default the model's trained length",
       bind::count(model.max_tokens)},
      {"max_new_tokens", "max_new_tokens", "Cut a reply off here; by default 32 to 1024, by the study and its prompt, and 4096 more with thinking",
       bind::count(settings.max_new_tokens, INT32_MAX)},

      {"format", "format", "How text becomes tokens",
       bind::word(prompt.format.format, {"auto", "paper", "plain", "chat"})},
      {"eos", "format", "Score an end-of-sequence token after each choice; by default for T5 only",
       bind::flag(prompt.format.eos), "--no-eos{false}", scores},
      {"target", "scoring", "Score a choice's text, the default, or its letter",
       bind::word(prompt.target, {"text", "letter"})},
      {"reduce", "scoring", "A choice's score is this of its tokens' log-probabilities; by default the sum",
       bind::word(prompt.reduce, {"sum", "mean"})},
      {"base_template", "templates", "The prompt, with {question}, {choices} and perhaps {context}",
       bind::prompt_template(prompt.base_template, false)},
      {"knowledge_template", "templates", "The prompt with a {statement}, a passage or a context",
       bind::prompt_template(prompt.knowledge_template, true)},
      {"system_prompt", "format", "Text to put before every prompt, or as a chat's system turn",
       bind::wording(prompt.format.system_prompt)},
      {"examples", "templates", "Questions with answers, to show before every prompt",
       bind::path(prompt.examples, "FILE")},
      {"shots", "templates", "Show only the first N examples",
       bind::count(prompt.shots)},
      {"separator", "format", "Between a decoder's prompt and a choice; by default a space",
       bind::wording(prompt.format.separator), "", scores},
      {"chat_date", "format", "The date for a chat template that prints one; by default 2024-07-26",
       bind::date(prompt.format.chat_date)},
      {"thinking", "format", "Whether a model that can think before it answers does so",
       bind::flag(prompt.format.thinking), "--no-thinking{false}"},
      {"system_turn", "format", "The markers of a system turn, around {text}",
       bind::turn(prompt.format.system_turn)},
      {"user_turn", "format", "The markers of a user's turn, in place of the chat template",
       bind::turn(prompt.format.user_turn)},
      {"assistant_turn", "format", "The markers of the model's turn",
       bind::turn(prompt.format.assistant_turn)},

      {"partial", "results", "Accept an incomplete set of records",
       bind::flag(settings.report.partial)},
      {"resamples", "results", "Bootstrap resamples, which pair the estimates in a difference",
       bind::number(settings.report.resamples, 100, kMaxResamples)},
      {"against", "page", "Set the paper's figures beside these",
       bind::word(settings.report.against, {"published"})},
      {"note", "page", "Your own words, for the top of the report",
       bind::text(settings.report.note, "TEXT")},
      {"explorer_limit", "page", "Put each model's first N questions in the page's explorer",
       bind::number(settings.report.explorer_limit)},
      {"require", "require", "Exit with 3 unless a headline measure meets this, such as 'followed_wrong <= 20'",
       bind_gates(settings.report.gates)},
      {"apply", "apply", "Answer the questions by this fitted rule",
       bind::path(settings.policy_file, "FILE")},

      {"cache_dir", "always", "By default $KGPROBE_CACHE, else ~/.cache/kgprobe",
       bind::path(settings.cache_dir, "FOLDER")},
      {"no_cache", "working", "Neither read nor keep scores and graph indexes",
       bind::flag(settings.no_cache)},
      {"data_mirror", "working", "Download named data from here, not https://s3.amazonaws.com",
       bind::text(settings.data_mirror, "URL")},
      {"prune_model", "upkeep", "Delete this model's scores and responses",
       bind::text(settings.upkeep.pruned_model, "NAME")},
      {"prune_older_than", "upkeep", "Delete those stored N or more days ago",
       bind::amount(settings.upkeep.pruned_days, INT32_MAX)},
      {"merge_from", "upkeep", "Add the scores and responses of these other caches",
       bind::paths(settings.upkeep.merged, "FOLDER", nullptr)},
      {"copy_to", "upkeep", "Save a copy of the scores and responses there",
       bind::path(settings.upkeep.copy_folder, "FOLDER")},

      {"shard", "shard", "Take only the records whose index, divided by N, leaves I",
       bind::shard(settings.cluster.shard)},
      {"slurm", "run", "Submit the run to Slurm, as N shards and their merge",
       bind::count(settings.cluster.slurm_jobs, INT32_MAX)},
      {"sbatch", "run", "Further options for those jobs, such as --gres=gpu:1",
       bind::options(settings.cluster.sbatch_options)},
      {"quiet", "always", "Show only warnings and errors on stderr",
       bind::flag(settings.quiet), "-q"},
      {"dry_run", "run", "Count the prompts, cached and new, and estimate the time",
       bind::flag(settings.dry_run)},
  };
}
// clang-format on

}  // namespace

std::string Setting::flag() const { return "--" + replace_all(key, "_", "-"); }

bool Setting::is_among(std::string_view uses) const {
  return std::ranges::any_of(split(uses, ' '),
                             [&](std::string_view word) { return word == key || word == topic; });
}

std::vector<std::string> Setting::Binding::words() const {
  const bool is_closed = contains(hint, "|") && hint == ascii_lower(hint);
  if (!is_closed) return {};
  const auto parts = split(hint, '|');
  return {parts.begin(), parts.end()};
}

std::vector<Setting> setting_table(Settings& settings) {
  std::vector<Setting> table = shared_settings(settings);
  for (const Study& study : all_studies()) {
    for (Setting& own : study.settings(settings))
      table.emplace_back(std::move(own)).study = study.name;
  }
  return table;
}

}  // namespace kgprobe
