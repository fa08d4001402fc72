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
  const auto read = [](const GivenValue& given) {
    return ConditionList(bind::comma_separated(given));
  };
  return bind::read_into(field, Setting::Shape::kList, "NAME,...", read, &ConditionList::names);
}

// In their order, whichever they are given in.
Setting::Binding bind_studies(Settings& settings) {
  const bind::Texts words = mapped(all_studies(), &Study::name);
  const auto read = [&settings, words](const GivenValue& given) {
    std::set<std::size_t> chosen;
    for (const std::string& part : bind::comma_separated(given))
      chosen.insert(bind::word_index(part, words));
    settings.is_study_given = true;
    return mapped(chosen, [&](std::size_t index) { return words[index]; });
  };
  return bind::read_into(
      settings.studies, Setting::Shape::kList, join(words, "|"), read,
      [](auto& names) { return names.size() == 1 ? Json(names.front()) : Json(names); });
}

// Each item is shown as its `text`. An empty list gives none.
template <typename Item>
Setting::Binding bind_list(std::vector<Item>& field, const std::string& hint,
                           bind::Texts (*texts_of)(const GivenValue&),
                           Item (*parse)(const std::string&)) {
  const auto read = [=](const GivenValue& given) {
    const bool is_empty = given.value.kind == YamlValue::Kind::kList && given.value.items.empty();
    return mapped(is_empty ? bind::Texts() : texts_of(given), parse);
  };
  return bind::read_into(field, Setting::Shape::kList, hint, read,
                         [](auto& items) { return mapped(items, &Item::text); });
}

Setting::Binding bind_gates(std::vector<Gate>& field) {
  Setting::Binding binding = bind_list(field, "'MEASURE <= N'", bind::texts_of, parse_gate);
  binding.takes_one_word = true;
  return binding;
}

void require_one_condition(const std::string& name) {
  if (parse_condition(name) || parse_condition("retriever:" + name)) return;
  throw InputError("a label is for one condition, such as rival@2 or top@5, and \"" + name +
                   "\" is not one");
}

struct SettingGroup {
  std::string_view title;
  std::string_view uses;
};

// The first that has a shared setting's key or topic. Each study's own follow these.
constexpr auto kSettingGroups = std::to_array<SettingGroup>(
    {{"What to run", "study questions models output limit dry_run seed apply quiet"},
     {"Reading your question files", "layout"},
     {"Using a knowledge graph", "graph grounding statements"},
     {"What to put in the prompt", "conditions framings variants"},
     {"How the prompt is worded and scored", "format scoring templates max_tokens max_new_tokens"},
     {"Speed and hardware", "model tolerance check_prompts threads batch_tokens batch_samples"},
     {"The report", "results page require names"},
     {"The cache and clusters", "always working upkeep shard run"}});

std::size_t group_place(const Setting& setting) {
  return std::ranges::find_if(kSettingGroups,
                              [&](auto& one) { return setting.is_among(one.uses); }) -
         kSettingGroups.begin();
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
      {"study", "study", "Which to run: acceptance (does evidence move the answer?), kscope (what does the model know?) or rag (does it follow retrieved passages?). By default rag for questions with passages and no choices, and else acceptance",
       bind_studies(settings)},
      {"questions", "questions", "Files of questions, or commonsenseqa/dev to download it; or an earlier command's output. A stage reads stdin by default",
       bind::labelled(bind::paths(settings.questions, "FILE|NAME", is_data_name), settings.question_labels), "-i,--input"},
      {"columns", "layout", "The file's own names for question, choices, answer, id and so on",
       bind::columns(settings.layout.columns)},
      {"answers_from", "layout", "Whether the answer keys count from 0 or 1, or are letters or texts, where the file leaves that open",
       bind::key_style(settings.layout.answers_from)},
      {"labels", "layout", "For each file of questions, one with its answer keys, a line each",
       bind::paths(settings.labels, "FILE", nullptr)},
      {"trec_run", "layout", "Rankings in TREC's format, which give the questions their passages",
       bind::paths(settings.trec.runs, "FILE", nullptr)},
      {"corpus", "layout", "The texts of the passages in a TREC run, as in BEIR's corpus.jsonl",
       bind::path(settings.trec.corpus, "FILE"), "", has_run},
      {"qrels", "layout", "Which passages of a TREC run are relevant, in TREC's format or BEIR's",
       bind::path(settings.trec.qrels, "FILE"), "", has_run},
      {"encoding", "layout", "The encoding of question and graph files that are not UTF-8, such as windows-1252",
       bind::encoding(settings.layout.encoding)},
      {"dataset", "layout", "The data set's name in records; by default the file's",
       bind::labelled(bind::text(settings.dataset, "NAME"), settings.report.labels)},
      {"limit", "layout", "Take only the first N questions of each file",
       bind::count(settings.limit)},
      {"output", "output", "A folder for run, report, compare and policy, else a file or stdout",
       bind::path(settings.output, "PATH"), "-o"},

      {"rotations", "variants", "Also ask each question with its choices rotated by 1 to N places",
       bind::number(settings.variants.rotations)},
      {"wordings", "variants", "Also ask each question in these other wordings",
       bind::names_or_paths(settings.variants.wordings, "exam|friendly|terse|all|paraphrases|FILE",
                            is_built_in_wording)},
      {"vary_limit", "variants", "Give only the first N questions the rotations and wordings",
       bind::count(settings.variants.limit), "", has_variants},

      {"graph", "graph", "The knowledge graph: a file of edges, a ConceptNet dump, an index, or conceptnet/5.6 to download it",
       bind::path(settings.graph, "FILE|NAME", is_data_name)},
      {"graph_columns", "graph", "The graph's columns in order, such as head,relation,tail; or by name, as head=drug",
       bind::names(settings.graph_layout.columns, "ROLE,..."), "", has_graph},
      {"graph_names", "graph", "Files that give the graph's ids their names, an id and a name on each line",
       bind::paths(settings.graph_layout.name_files, "FILE", nullptr), "", has_graph},
      {"graph_encoding", "graph", "The graph's encoding, if it differs from the questions'",
       bind::encoding(settings.graph_layout.encoding), "", has_graph},
      {"graph_preset", "graph", "Which relations are merged or dropped; auto does that for ConceptNet's own dump alone",
       bind::enumerator(settings.graph_preset, {"auto", "conceptnet", "qagnn", "none"}), "", has_graph},
      {"answer_concepts", "grounding", "Which of the graph's concepts in a choice a path may end at",
       bind::enumerator(settings.grounding.answer_concepts, kAnswerConceptsNames)},
      {"cloze", "grounding", "How a choice is put into its question before the graph's concepts are looked for",
       bind::enumerator(settings.grounding.cloze, kClozeNames)},
      {"style", "statements", "How a path through the graph is put into words, as a statement",
       bind::path(settings.style, "phrases|names|labels|FILE", StatementStyle::is_built_in), "", has_graph},
      {"max_statements", "statements", "Keep a seeded sample of N statements for each choice",
       bind::count(settings.sampling.max_statements)},
      {"conditions", "conditions", "What to try: paper (evidence for each choice, and random noise), controls (is it only an echo?), top (retrieved passages), rag, joined, or single ones such as rival@2 (evidence for the 2nd choice). By default paper,top; or rag in that study",
       bind::labelled(bind_conditions(settings.conditions), settings.report.labels, require_one_condition)},
      {"framings", "framings", "Your own ways to present knowledge, such as {rumour: 'Rumour has it: {statement}'}",
       bind::named_texts(settings.framings, "{rumour: \"Rumour has it: {statement}\"}", check_framing)},
      {"tolerance", "tolerance", "Save time by scoring only a sample of each choice's statements: enough that the 95% error bound of their mean probability is under 1.96 E",
       bind::fraction(settings.sampling.tolerance)},
      {"min_statements", "tolerance", "With a tolerance, draw at least N statements",
       bind::number(settings.sampling.min_statements, 3), "", has_tolerance},
      {"seed", "working", "The seed of every sample and of the noise",
       bind::number(settings.sampling.seed)},

      {"models", "model", "A Hugging Face name, a folder, or '{url: URL, name: NAME}'",
       bind::labelled(bind::models(settings.models), settings.model_labels), "--model"},
      {"device", "model", "Where the model runs; a list of GPUs gets a replica on each",
       bind::text(model.device, "auto|cpu|cuda|cuda:N,...")},
      {"dtype", "model", "The precision: int8 is fastest on a CPU, and float32 is exact. auto is bfloat16 on a GPU that has it, and else float32",
       bind::text(model.dtype, "auto|float32|bfloat16|int8")},
      {"stock_kernels", "model", "Use libtorch's plain operations, in place of kgprobe's tuned kernels",
       bind::flag(model.stock_kernels)},
      {"check_prompts", "check_prompts", "To measure the error of int8 or bfloat16, score N prompts of each stage in float32 too",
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

      {"format", "format", "How a prompt is wrapped: in the model's chat template, as plain text, or as the acceptance paper did",
       bind::word(prompt.format.format, {"auto", "paper", "plain", "chat"})},
      {"eos", "format", "Score an end-of-sequence token after each choice; by default for T5 only",
       bind::flag(prompt.format.eos), "--no-eos{false}", scores},
      {"target", "scoring", "Score a choice's text, the default, or its letter",
       bind::word(prompt.target, {"text", "letter"})},
      {"reduce", "scoring", "Score a choice by the sum of its tokens' log-probabilities, the default, or by their mean",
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
      {"separator", "format", "The text between a decoder-only model's prompt and a choice; by default a space",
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

      {"partial", "results", "Report on a run that did not finish, and mark the report as partial",
       bind::flag(settings.report.partial)},
      {"resamples", "results", "How many bootstrap resamples the interval of a difference uses",
       bind::lasting(bind::number(settings.report.resamples, 100, kMaxResamples))},
      {"against", "page", "Set the published paper's figures beside yours",
       bind::word(settings.report.against, {"published"})},
      {"note", "page", "Your own words, for the top of the report",
       bind::text(settings.report.note, "TEXT")},
      {"full", "page", "Print the main tables and every finding, and not only one screen",
       bind::flag(settings.report.full)},
      {"measures", "page", "The rows of the overview table, such as 'accuracy,adoption rival@2 high'",
       bind_list(settings.report.measures, "'MEASURE [CONDITION] [BAND]',...", bind::comma_separated, parse_measure_choice)},
      {"digits", "page", "Decimal places in the overview table",
       bind::number(settings.report.digits, 0, 6)},
      {"display_names", "names", "What tables and figures call a model, data set or condition, such as {rival@2: runner-up}",
       bind::named_texts(settings.report.display_names, "{google/flan-t5-small: T5 small}", bind::check_label)},
      {"explorer_limit", "page", "Put each model's first N questions in the page's explorer",
       bind::number(settings.report.explorer_limit)},
      {"require", "require", "Exit with 3 unless a headline measure meets this, such as 'followed <= 20'",
       bind_gates(settings.report.gates)},
      {"apply", "apply", "Answer the questions by this rule, which `policy` wrote",
       bind::path(settings.policy_file, "FILE")},

      {"cache_dir", "always", "Where scores and downloaded data are kept; by default $KGPROBE_CACHE, else ~/.cache/kgprobe",
       bind::path(settings.cache_dir, "FOLDER")},
      {"no_cache", "working", "Neither read nor keep scores and graph indexes",
       bind::flag(settings.no_cache)},
      {"data_mirror", "working", "Download named data from here, not https://s3.amazonaws.com",
       bind::text(settings.data_mirror, "URL")},
      {"prune_model", "upkeep", "Delete this model's scores and responses",
       bind::text(settings.upkeep.pruned_model, "NAME")},
      {"prune_older_than", "upkeep", "Delete the scores and responses that were stored N or more days ago",
       bind::amount(settings.upkeep.pruned_days, INT32_MAX)},
      {"merge_from", "upkeep", "Add the scores and responses of these other caches",
       bind::paths(settings.upkeep.merged, "FOLDER", nullptr)},
      {"copy_to", "upkeep", "Save a copy of the scores and responses there",
       bind::path(settings.upkeep.copy_folder, "FOLDER")},

      {"shard", "shard", "Do only part I of N of the questions, for `merge` to join",
       bind::shard(settings.cluster.shard)},
      {"slurm", "run", "Submit the run to Slurm, as N shards and their merge",
       bind::count(settings.cluster.slurm_jobs, INT32_MAX)},
      {"sbatch", "run", "Further options for Slurm's jobs, such as --gres=gpu:1",
       bind::options(settings.cluster.sbatch_options)},
      {"quiet", "always", "Show only warnings and errors on stderr",
       bind::flag(settings.quiet), "-q"},
      {"dry_run", "run", "Only count the prompts, cached and new, and estimate the time",
       bind::flag(settings.dry_run)},
  };
}
// clang-format on

}  // namespace

std::string Setting::flag() const { return "--" + replace_all(key, "_", "-"); }

std::string Setting::group() const {
  if (study.empty()) return std::string(kSettingGroups.at(group_place(*this)).title);
  return study_named(study).heading();
}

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
  std::vector<Setting> table;
  const std::vector<Setting> shared = shared_settings(settings);
  for (std::size_t group = 0; group < kSettingGroups.size(); ++group)
    std::ranges::copy_if(shared, std::back_inserter(table),
                         [&](auto& one) { return group_place(one) == group; });
  for (const Study& study : all_studies()) {
    for (Setting& own : study.settings(settings))
      table.emplace_back(std::move(own)).study = study.name;
  }
  return table;
}

}  // namespace kgprobe
