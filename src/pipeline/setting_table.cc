#include "kgprobe/pipeline/setting_table.h"

#include "kgprobe/base/strings.h"
#include "kgprobe/dataset/named_data.h"
#include "pipeline/bindings.h"

namespace kgprobe {
namespace {

constexpr unsigned kWriting = kEveryCommand & ~kDoctorCommand;
constexpr unsigned kReading = kWriting & ~kIndexCommand;
constexpr unsigned kVarying = kVaryCommand | kPromptsCommand;
constexpr unsigned kGrounding = kGroundCommand | kPromptsCommand | kPolicyCommand;
constexpr unsigned kIntervening = kInterveneCommand | kPromptsCommand;
constexpr unsigned kPlanning = kIntervening | kPolicyCommand;
constexpr unsigned kWording = kExtractPathsCommand | kPlanning;
constexpr unsigned kGraphing = kIndexCommand | kGroundCommand | kWording;
constexpr unsigned kScoring = kScoreCommand | kPlanning | kDoctorCommand;

constexpr unsigned kComparing = kReportCommand | kCompareCommand;
constexpr unsigned kAnalysing = kComparing | kExplainCommand;

constexpr std::size_t kMostThreads = 1024;
constexpr std::size_t kMostResamples = 100'000;

}  // namespace

std::string Setting::flag() const { return "--" + replace_all(key, "_", "-"); }

// clang-format off
std::vector<Setting> setting_table(Settings& settings) {
  ModelOptions& model = settings.model;
  PromptOptions& prompt = settings.prompt;
  ResultOptions& results = settings.report.results;
  return {
      {"questions", kReading, "Questions or records, as JSONL; a stage's default is stdin",
       bind::paths(settings.questions, "FILE|NAME", is_data_name), "-i,--input"},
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
      {"tolerance", kPlanning, "Draw a condition's statements until its standard error is under E",
       bind::fraction(settings.sampling.tolerance)},
      {"min_statements", kPlanning, "With a tolerance, draw at least N statements",
       bind::number(settings.sampling.min_statements, 3)},
      {"seed", kEveryCommand, "The seed of every sample and of the noise",
       bind::number(settings.sampling.seed)},

      {"models", kScoring, "A Hugging Face name, a folder, or '{url: URL, name: NAME}'",
       bind::models(settings.models), "--model"},
      {"device", kScoring, "Where the model runs",
       bind::text(model.device, "auto|cpu|cuda|cuda:N")},
      {"dtype", kScoring, "The precision; auto is float32 on a CPU and bfloat16 on a GPU",
       bind::text(model.dtype, "auto|float32|bfloat16|int8")},
      {"check_prompts", kScoring, "In lower precision, rescore N prompts of each stage in float32",
       bind::number(model.check_prompts)},
      {"threads", kEveryCommand, "Scoring threads on a CPU; by default one for each core",
       bind::count(model.threads, kMostThreads)},
      {"batch_tokens", kScoring, "Prompt tokens in a batch; by default chosen for the device",
       bind::count(model.batch_tokens, INT32_MAX)},
      {"max_tokens", kScoring, "Refuse a longer prompt; by default the model's trained length",
       bind::count(model.max_tokens)},

      {"format", kScoring, "How text becomes tokens",
       bind::word(prompt.format.format, {"auto", "paper", "plain", "chat"})},
      {"eos", kScoring, "Score an end-of-sequence token after each choice",
       bind::flag(prompt.format.eos), "--no-eos{false}"},
      {"target", kScoring, "Score a choice's text or its letter",
       bind::word(prompt.target, {"text", "letter"})},
      {"reduce", kScoring, "A choice's score is this of its tokens' log-probabilities",
       bind::word(prompt.reduce, {"sum", "mean"})},
      {"base_template", kScoring, "The prompt, with {question} and {choices}",
       bind::prompt_template(prompt.base_template, false)},
      {"knowledge_template", kScoring, "The prompt with a {statement}",
       bind::prompt_template(prompt.knowledge_template, true)},
      {"system_prompt", kScoring, "Text to put before every prompt, or as a chat's system turn",
       bind::wording(prompt.format.system_prompt)},
      {"examples", kScoring, "Questions with answers, to show before every prompt",
       bind::path(prompt.examples, "FILE")},
      {"shots", kScoring, "Show only the first N examples",
       bind::count(prompt.shots)},
      {"separator", kScoring, "Between a decoder's prompt and a choice; by default a space",
       bind::wording(prompt.format.separator)},
      {"chat_date", kScoring, "The date for a chat template that prints one; by default today",
       bind::date(prompt.format.chat_date)},
      {"system_turn", kScoring, "The markers of a system turn, around {text}",
       bind::turn(prompt.format.system_turn)},
      {"user_turn", kScoring, "The markers of a user's turn, in place of the chat template",
       bind::turn(prompt.format.user_turn)},
      {"assistant_turn", kScoring, "The markers of the model's turn",
       bind::turn(prompt.format.assistant_turn)},

      {"conditions", kIntervening, "Such as rival@2, noise, controls or joined; by default paper,top",
       bind::conditions(settings.conditions)},
      {"band_edges", kStratifyCommand | kAnalysing | kPolicyCommand,
       "The least and the greatest confidence in the mid band",
       bind::band_edges(results.reanalysis.band_edges)},
      {"aggregation", kAnalysing, "How a condition's statement scores make one distribution",
       bind::enumerator(results.reanalysis.aggregation, kAggregationNames)},
      {"skip_pathless", kComparing, "Leave cases with no path out of Tables 1 and 4",
       bind::flag(settings.report.skip_pathless)},
      {"partial", kComparing | kPolicyCommand, "Accept an incomplete set of records",
       bind::flag(results.partial)},
      {"resamples", kComparing | kPolicyCommand, "Bootstrap resamples for each interval",
       bind::number(results.resamples, 100, kMostResamples)},
      {"against", kReportCommand, "Set the paper's figures beside these",
       bind::word(settings.report.against, {"published"})},
      {"note", kReportCommand, "Your own words, for the top of the report",
       bind::text(settings.report.note, "TEXT")},
      {"explorer_limit", kReportCommand, "Put each model's first N questions in the page's explorer",
       bind::number(settings.report.explorer_limit)},
      {"apply", kPolicyCommand, "Answer the questions by this fitted rule",
       bind::path(settings.policy_file, "FILE")},

      {"cache_dir", kEveryCommand, "By default $KGPROBE_CACHE, else ~/.cache/kgprobe",
       bind::path(settings.cache_dir, "FOLDER")},
      {"no_cache", kEveryCommand, "Neither read nor keep scores and graph indexes",
       bind::flag(settings.no_cache)},
      {"data_mirror", kEveryCommand, "Download named data from this host",
       bind::text(settings.data_mirror, "URL")},
      {"dry_run", kRunOnly, "Count the prompts, cached and new, and estimate the time",
       bind::flag(settings.dry_run)},
  };
}
// clang-format on

}  // namespace kgprobe
