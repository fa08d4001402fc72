#include "kgprobe/pipeline/setting_table.h"

#include "kgprobe/base/strings.h"
#include "kgprobe/dataset/named_data.h"
#include "pipeline/bindings.h"

namespace kgprobe {
namespace {

constexpr unsigned kWorking = kEveryCommand & ~kCacheCommand;
constexpr unsigned kWriting = kWorking & ~kDoctorCommand;
constexpr unsigned kReading = kWriting & ~kIndexCommand & ~kMergeCommand;
constexpr unsigned kVarying = kVaryCommand | kPromptsCommand;
constexpr unsigned kGrounding = kGroundCommand | kPromptsCommand | kPolicyCommand;
constexpr unsigned kIntervening = kInterveneCommand | kPromptsCommand;
constexpr unsigned kPlanning = kIntervening | kPolicyCommand;
constexpr unsigned kWording = kExtractPathsCommand | kPlanning;
constexpr unsigned kGraphing = kIndexCommand | kGroundCommand | kWording;
constexpr unsigned kScoring = kScoreCommand | kPlanning | kDoctorCommand;

constexpr unsigned kChecking = kParaphraseCommand | kDistractCommand;
constexpr unsigned kRewriting = kChecking | kAugmentCommand;
constexpr unsigned kGenerating = kRewriting | kSampleCommand;
constexpr unsigned kFormatting = kScoring | kSampleCommand;
constexpr unsigned kModelling = kScoring | kGenerating | kFeaturesCommand;
constexpr unsigned kAsking = kSampleCommand | kPromptsCommand;
constexpr unsigned kTesting = kSampleCommand | kStatusCommand;

constexpr unsigned kReporting = kReportCommand | kMergeCommand;
constexpr unsigned kComparing = kReporting | kCompareCommand;
constexpr unsigned kAnalysing = kComparing | kExplainCommand;

constexpr unsigned kSharding = kReading & ~kAnalysing & ~kExportCommand;

constexpr std::size_t kMostSamples = 100'000;
constexpr std::size_t kMostWordings = 1000;
constexpr std::size_t kMostDistractors = 25;
constexpr std::size_t kMostThreads = 1024;
constexpr std::size_t kMostResamples = 100'000;

}  // namespace

std::string Setting::flag() const { return "--" + replace_all(key, "_", "-"); }

std::vector<std::string> Setting::Binding::words() const {
  const bool is_closed = contains(hint, "|") && hint == ascii_lower(hint);
  if (!is_closed) return {};
  const auto parts = split(hint, '|');
  return {parts.begin(), parts.end()};
}

// clang-format off
std::vector<Setting> setting_table(Settings& settings) {
  ModelOptions& model = settings.model;
  PromptOptions& prompt = settings.prompt;
  ResultOptions& results = settings.report.results;
  KscopeSettings& kscope = settings.kscope;
  SampleOptions& sampling = kscope.sampling;
  return {
      {"study", kPromptsCommand | kDoctorCommand, "Which study's stages to run",
       bind::enumerator(settings.study, {"acceptance", "kscope"})},
      {"questions", kReading | kMergeCommand, "Files of questions or records; a stage's default is stdin",
       bind::paths(settings.questions, "FILE|NAME", is_data_name), "-i,--input"},
      {"columns", kReading, "The file's own names for question, choices, answer, id and so on",
       bind::columns(settings.layout.columns)},
      {"answers_from", kReading, "How the answer keys are written, where the file leaves that open",
       bind::key_style(settings.layout.answers_from)},
      {"labels", kReading, "For each file of questions, one with its answer keys, a line each",
       bind::paths(settings.labels, "FILE", nullptr)},
      {"encoding", kReading | kIndexCommand, "Of question and graph files that are not UTF-8, such as windows-1252",
       bind::encoding(settings.layout.encoding)},
      {"dataset", kReading, "The data set's name in records; by default the file's",
       bind::text(settings.dataset, "NAME")},
      {"limit", kReading, "Take only the first N questions of each file",
       bind::count(settings.limit)},
      {"output", kWriting, "A folder for run, report, compare and policy, else a file or stdout",
       bind::path(settings.output, "PATH"), "-o"},

      {"rotations", kVarying, "Also ask each question with its choices rotated by 1 to N places",
       bind::number(settings.variants.rotations)},
      {"wordings", kVarying, "Also ask each question in these other wordings",
       bind::names_or_paths(settings.variants.wordings, "exam|friendly|terse|all|FILE",
                            is_built_in_wording)},
      {"vary_limit", kVarying, "Give only the first N questions those variants",
       bind::count(settings.variants.limit)},

      {"graph", kGraphing, "An edge list, a ConceptNet dump, an index, or conceptnet/5.6",
       bind::path(settings.graph, "FILE|NAME", is_data_name)},
      {"graph_columns", kGraphing, "The graph's columns in order, such as head,relation,tail; or by name, as head=drug",
       bind::names(settings.graph_layout.columns, "ROLE,...")},
      {"graph_names", kGraphing, "Files that give the graph's ids their names, an id and a name on each line",
       bind::paths(settings.graph_layout.name_files, "FILE", nullptr)},
      {"graph_encoding", kGraphing, "The graph's encoding, if it differs from the questions'",
       bind::encoding(settings.graph_layout.encoding)},
      {"graph_preset", kGraphing, "How the graph is merged and pruned",
       bind::enumerator(settings.graph_preset, {"auto", "conceptnet", "qagnn", "none"})},
      {"answer_concepts", kGrounding, "Which of a choice's concepts a path may end at",
       bind::enumerator(settings.grounding.answer_concepts, kAnswerConceptsNames)},
      {"cloze", kGrounding, "How a choice is put into its question for grounding",
       bind::enumerator(settings.grounding.cloze, kClozeNames)},
      {"style", kWording, "How a path is worded",
       bind::path(settings.style, "phrases|names|labels|FILE", StatementStyle::is_built_in)},
      {"max_statements", kWording, "Keep a seeded sample of N statements for each choice",
       bind::count(settings.sampling.max_statements)},
      {"tolerance", kPlanning, "Draw a condition's statements until its 95% error bound is under 1.96 E",
       bind::fraction(settings.sampling.tolerance)},
      {"min_statements", kPlanning, "With a tolerance, draw at least N statements",
       bind::number(settings.sampling.min_statements, 3)},
      {"seed", kWorking, "The seed of every sample and of the noise",
       bind::number(settings.sampling.seed)},

      {"models", kModelling, "A Hugging Face name, a folder, or '{url: URL, name: NAME}'",
       bind::models(settings.models), "--model"},
      {"device", kModelling, "Where the model runs; a list of GPUs gets a replica on each",
       bind::text(model.device, "auto|cpu|cuda|cuda:N,...")},
      {"dtype", kModelling, "The precision; auto is bfloat16 on a GPU that has it, and else float32",
       bind::text(model.dtype, "auto|float32|bfloat16|int8")},
      {"stock_kernels", kModelling, "Use libtorch's plain operations, in place of kgprobe's tuned kernels",
       bind::flag(model.stock_kernels)},
      {"check_prompts", kScoring, "In lower precision, rescore N prompts of each stage in float32",
       bind::number(model.check_prompts)},
      {"threads", kWorking, "Threads that prepare prompts, and that score on a CPU; by default one for each core",
       bind::count(model.threads, kMostThreads)},
      {"batch_tokens", kFormatting, "Prompt tokens in a batch; by default 1536 on a CPU, up to 16384 on a GPU, 1024 for a server",
       bind::count(model.batch_tokens, INT32_MAX)},
      {"batch_samples", kGenerating, "Responses that each worker writes at once; by default 60 on a CPU, 128 on a GPU",
       bind::count(model.batch_samples, INT32_MAX)},
      {"max_tokens", kModelling, "Refuse a longer prompt; by default the model's trained length",
       bind::count(model.max_tokens)},

      {"format", kFormatting, "How text becomes tokens",
       bind::word(prompt.format.format, {"auto", "paper", "plain", "chat"})},
      {"eos", kFormatting, "Score an end-of-sequence token after each choice; by default for T5 only",
       bind::flag(prompt.format.eos), "--no-eos{false}"},
      {"target", kScoring, "Score a choice's text, the default, or its letter",
       bind::word(prompt.target, {"text", "letter"})},
      {"reduce", kScoring, "A choice's score is this of its tokens' log-probabilities; by default the sum",
       bind::word(prompt.reduce, {"sum", "mean"})},
      {"base_template", kScoring, "The prompt, with {question}, {choices} and perhaps {context}",
       bind::prompt_template(prompt.base_template, false)},
      {"knowledge_template", kScoring, "The prompt with a {statement}",
       bind::prompt_template(prompt.knowledge_template, true)},
      {"system_prompt", kFormatting, "Text to put before every prompt, or as a chat's system turn",
       bind::wording(prompt.format.system_prompt)},
      {"examples", kScoring, "Questions with answers, to show before every prompt",
       bind::path(prompt.examples, "FILE")},
      {"shots", kScoring, "Show only the first N examples",
       bind::count(prompt.shots)},
      {"separator", kFormatting, "Between a decoder's prompt and a choice; by default a space",
       bind::wording(prompt.format.separator)},
      {"chat_date", kFormatting | kRewriting, "The date for a chat template that prints one; by default 2024-07-26",
       bind::date(prompt.format.chat_date)},
      {"thinking", kFormatting | kRewriting, "Whether a model that can think before it answers does so",
       bind::flag(prompt.format.thinking), "--no-thinking{false}"},
      {"system_turn", kFormatting, "The markers of a system turn, around {text}",
       bind::turn(prompt.format.system_turn)},
      {"user_turn", kFormatting, "The markers of a user's turn, in place of the chat template",
       bind::turn(prompt.format.user_turn)},
      {"assistant_turn", kFormatting, "The markers of the model's turn",
       bind::turn(prompt.format.assistant_turn)},

      {"contexts_from", kRewriting | kAsking | kFeaturesCommand, "Take these contexts from the same questions in other files",
       bind::context_files(kscope.context_files)},
      {"paraphrases", kParaphraseCommand | kAsking, "Wordings of a question, with its own",
       bind::number(sampling.wordings, 1, kMostWordings)},
      {"distractors", kDistractCommand, "Wrong choices to write for an open question",
       bind::number(kscope.distractors, 1, kMostDistractors)},
      {"writer", kRewriting, "Writes paraphrases, distractors and rewrites; by default the first model",
       bind::model(kscope.writer)},
      {"writer_temperature", kRewriting, "The writer's temperature",
       bind::real(kscope.writer_temperature, 0, 10)},
      {"augmentations", kAugmentCommand, "Of credibility, naive, constrained, combined and aware",
       bind::augmentations(kscope.augmenting.built_in)},
      {"rewrites", kAugmentCommand, "Your own rewrites: prompts with {context} and perhaps {question}",
       bind::rewrites(kscope.augmenting.rewrites)},
      {"augment_context", kAugmentCommand, "The context to rewrite",
       bind::text(kscope.augmenting.context, "NAME")},
      {"contexts", kAsking | kFeaturesCommand, "Such as none,gold; by default none and all others",
       bind::names(sampling.contexts, "NAME,...")},
      {"samples", kAsking, "Responses to each question in each context",
       bind::number(sampling.samples, 1, kMostSamples)},
      {"responses", kAsking, "Generate them, or draw them from the choices' scores",
       bind::enumerator(sampling.source, kResponseSourceNames)},
      {"answer_form", kAsking, "With choices or open; auto is as each question comes",
       bind::enumerator(sampling.form, kAnswerFormNames)},
      {"answer_style", kAsking, "Ask for steps and a tag, or for the answer alone; auto is short for T5",
       bind::enumerator(sampling.style, kAnswerStyleNames)},
      {"option_order", kAsking, "Whether the options move between responses",
       bind::enumerator(sampling.order, kOptionOrderNames)},
      {"reading", kSampleCommand, "Where the option is read in a response with reasoning",
       bind::enumerator(sampling.reading, kAnswerReadingNames)},
      {"temperature", kSampleCommand, "The responses' temperature; 0 is greedy",
       bind::real(sampling.temperature, 0, 10)},
      {"top_p", kSampleCommand, "Draw from the likeliest tokens that hold this much probability",
       bind::real(sampling.top_p, 0.001, 1)},
      {"max_new_tokens", kSampleCommand, "Cut a response off here; by default 1024, or 32 if short, and 4096 more with thinking",
       bind::count(sampling.max_new_tokens, INT32_MAX)},
      {"early_stop", kSampleCommand, "Stop drawing once no further response could change the status",
       bind::flag(sampling.stops_early), "--no-early-stop{false}"},
      {"allow_invalid", kSampleCommand, "Go on though nearly all responses to the first questions are invalid",
       bind::flag(sampling.allows_invalid)},
      {"judge", kSampleCommand | kChecking, "Clusters open answers, and checks paraphrases and distractors",
       bind::model(kscope.judge)},
      {"rule", kTesting, "Which form of the status test",
       bind::enumerator(sampling.test.rule, kRuleNames)},
      {"alpha", kTesting, "The level of each of its steps",
       bind::real(sampling.test.alpha, 0.0001, 0.5)},
      {"features", kRunOnly, "Measure each context's features",
       bind::flag(kscope.measures_features), "--no-features{false}"},
      {"embedder", kFeaturesCommand | kChecking, "A BERT sentence encoder, a served one, or none; with no judge, it does the checks",
       bind::model(kscope.embedder)},
      {"keep_models", kReporting, "Which regressions rank the features",
       bind::enumerator(settings.report.keep_models, {"significant", "paper"})},

      {"conditions", kIntervening, "Such as rival@2, noise, controls or joined; by default paper,top",
       bind::conditions(settings.conditions)},
      {"band_edges", kStratifyCommand | kAnalysing | kPolicyCommand,
       "The least and the greatest confidence in the mid band",
       bind::band_edges(results.reanalysis.band_edges)},
      {"aggregation", kAnalysing, "How a condition's statement scores make one distribution",
       bind::enumerator(results.reanalysis.aggregation, kAggregationNames)},
      {"skip_pathless", kComparing | kPolicyCommand, "Leave out choices with no evidence; the paper counts them as resisting",
       bind::flag(settings.report.results.skip_pathless), "--no-skip-pathless{false}"},
      {"partial", kComparing | kPolicyCommand, "Accept an incomplete set of records",
       bind::flag(results.partial)},
      {"resamples", kComparing | kPolicyCommand, "Bootstrap resamples, which pair the estimates in a difference",
       bind::number(results.resamples, 100, kMostResamples)},
      {"against", kReporting, "Set the paper's figures beside these",
       bind::word(settings.report.against, {"published"})},
      {"note", kReporting, "Your own words, for the top of the report",
       bind::text(settings.report.note, "TEXT")},
      {"explorer_limit", kReporting, "Put each model's first N questions in the page's explorer",
       bind::number(settings.report.explorer_limit)},
      {"apply", kPolicyCommand, "Answer the questions by this fitted rule",
       bind::path(settings.policy_file, "FILE")},

      {"cache_dir", kEveryCommand, "By default $KGPROBE_CACHE, else ~/.cache/kgprobe",
       bind::path(settings.cache_dir, "FOLDER")},
      {"no_cache", kWorking, "Neither read nor keep scores and graph indexes",
       bind::flag(settings.no_cache)},
      {"data_mirror", kWorking, "Download named data from here, not https://s3.amazonaws.com",
       bind::text(settings.data_mirror, "URL")},
      {"prune_model", kCacheCommand, "Delete this model's scores and responses",
       bind::text(settings.upkeep.pruned_model, "NAME")},
      {"prune_older_than", kCacheCommand, "Delete those stored N or more days ago",
       bind::amount(settings.upkeep.pruned_days, INT32_MAX)},
      {"merge_from", kCacheCommand, "Add the scores and responses of these other caches",
       bind::paths(settings.upkeep.merged, "FOLDER", nullptr)},
      {"copy_to", kCacheCommand, "Save a copy of the scores and responses there",
       bind::path(settings.upkeep.copy_folder, "FOLDER")},

      {"shard", kSharding, "Take only the records whose index, divided by N, leaves I",
       bind::shard(settings.cluster.shard)},
      {"slurm", kRunOnly, "Submit the run to Slurm, as N shards and their merge",
       bind::count(settings.cluster.slurm_jobs, INT32_MAX)},
      {"sbatch", kRunOnly, "Further options for those jobs, such as --gres=gpu:1",
       bind::options(settings.cluster.sbatch_options)},
      {"quiet", kEveryCommand, "Show only warnings and errors on stderr",
       bind::flag(settings.quiet), "-q"},
      {"dry_run", kRunOnly, "Count the prompts, cached and new, and estimate the time",
       bind::flag(settings.dry_run)},
  };
}
// clang-format on

}  // namespace kgprobe
