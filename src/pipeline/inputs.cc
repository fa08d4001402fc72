#include "pipeline/inputs.h"

#include <unistd.h>

#include "kgprobe/acceptance/extract_paths.h"
#include "kgprobe/acceptance/path_coverage.h"
#include "kgprobe/base/error.h"
#include "kgprobe/dataset/named_data.h"
#include "kgprobe/dataset/read_ahead.h"
#include "pipeline/manifest.h"

namespace kgprobe {
namespace {

Path locate(const std::string& path_or_name, const Settings& settings) {
  if (!is_data_name(path_or_name)) return path_or_name;
  return fetch_named_data(path_or_name, settings.cache_folder(), settings.data_mirror);
}

RecordStream read_questions(const Settings& settings) {
  const std::vector<RecordFile> files = question_files(settings);
  for (const RecordFile& file : files) std::ranges::for_each(files_read_for(file), protect_input);
  return read_records(files, settings.limit);
}

RecordStream in_shard(RecordStream records, const Settings& settings) {
  if (!settings.cluster.shard) return records;
  std::string inputs;
  for (const RecordFile& file : question_files(settings)) {
    for (const Path& part : files_read_for(file)) {
      if (!std::filesystem::is_regular_file(part)) continue;
      inputs = Hasher().add(inputs).add(file_sha256(part, settings.usable_cache())).finish().hex();
    }
  }
  // The same bytes may be read as other questions.
  const RowLayout& layout = settings.layout;
  if (!inputs.empty() &&
      (!layout.columns.empty() || layout.answers_from || layout.encoding != kDefaultEncoding)) {
    inputs = Hasher()
                 .add(inputs)
                 .add(dumped({layout.columns, value_or_null(layout.answers_from), layout.encoding}))
                 .finish()
                 .hex();
  }
  return take_shard(std::move(records), *settings.cluster.shard, inputs);
}

}  // namespace

std::vector<RecordFile> question_files(const Settings& settings) {
  if (settings.questions.empty() && isatty(STDIN_FILENO) == 1)
    throw InputError("there is no input; give -i FILE, or pipe records in");
  const auto sources =
      settings.questions.empty() ? std::vector<std::string>{"-"} : settings.questions;
  if (!settings.questions.empty() && !settings.labels.empty() &&
      settings.labels.size() != sources.size())
    throw InputError("`labels` needs one file for each file of questions; give as many");
  std::vector<RecordFile> files;
  for (const std::string& source : sources) {
    const bool takes_own_name = settings.dataset.empty() && is_data_name(source);
    RecordFile file{locate(source, settings), takes_own_name ? source : settings.dataset,
                    settings.layout};
    if (is_data_name(source)) file.layout.encoding = kDefaultEncoding;
    if (!settings.labels.empty()) file.labels = settings.labels[files.size()];
    files.push_back(std::move(file));
  }
  return files;
}

RecordStream open_questions(const Settings& settings) {
  return in_shard(read_questions(settings), settings);
}

RecordStream open_variants(const Settings& settings) {
  return in_shard(vary(read_questions(settings), settings.variants), settings);
}

RecordStream open_results(const Settings& settings) {
  std::vector<RecordFile> files;
  for (const RecordFile& file : question_files(settings)) {
    for (const Path& path : result_files(file.path)) {
      protect_input(path);
      files.push_back({path, file.dataset});
    }
  }
  return read_ahead(read_records(files, settings.limit, unparsed_in_reports()));
}

std::vector<Unit> read_units(const RecordStream& records, Results& results) {
  while (const auto record = records->next()) results.add(*record);
  return results.take_units();
}

void write_records(const RecordStream& records, const Settings& settings) {
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  while (const auto record = records->next()) file.write(to_line(*record));
  file.commit();
}

Path output_folder(const Settings& settings) {
  return settings.output == "-" ? "" : settings.output;
}

Path graph_file(const Settings& settings) {
  if (settings.graph.empty()) throw InputError("no graph is named; give --graph FILE");
  return locate(settings.graph, settings);
}

Graph open_graph(const Settings& settings) {
  GraphLayout layout = settings.graph_layout;
  if (layout.encoding.empty() && !is_data_name(settings.graph))
    layout.encoding = settings.layout.encoding;
  if (layout.encoding.empty()) layout.encoding = kDefaultEncoding;
  return open_graph(graph_file(settings), settings.graph_preset, settings.usable_cache(), layout);
}

std::optional<Graph> open_graph_if_named(const Settings& settings) {
  if (settings.graph.empty()) return std::nullopt;
  return open_graph(settings);
}

std::optional<Graph> open_graph_for_run(const Settings& settings) {
  std::optional<Graph> graph = open_graph_if_named(settings);
  // Of all the questions, since one shard may well have no path.
  if (graph) {
    report_path_coverage(read_questions(settings), *graph, settings.grounding,
                         settings.conditions.has_target());
  }
  return graph;
}

ModelOptions model_options(const Settings& settings) {
  ModelOptions options = settings.model;
  options.cache_folder = settings.usable_cache();
  options.check_seed = settings.sampling.seed;
  return options;
}

void require_models(const Settings& settings) {
  if (!settings.models.empty()) return;
  throw InputError("no model is named; give --model google/flan-t5-small, or `models` in a config");
}

const ModelSpec& only_model(const Settings& settings) {
  require_models(settings);
  if (settings.models.size() == 1) return settings.models.front();
  throw InputError("a single stage takes one model; choose it with --model, or use `kgprobe run`");
}

std::vector<Model> open_models(const Settings& settings, bool checks_prompts) {
  require_models(settings);
  const ModelOptions options = model_options(settings);
  std::vector<Model> models;
  for (const ModelSpec& spec : settings.models) {
    const Model& model = models.emplace_back(spec, options);
    if (checks_prompts) Prompter(model, settings.prompt);
  }
  return models;
}

Model open_one_model(const Settings& settings, bool checks_prompts) {
  only_model(settings);
  return open_models(settings, checks_prompts).front();
}

RecordStream with_evidence(RecordStream questions, const Settings& settings,
                           const std::optional<Graph>& graph) {
  if (!graph) return questions;
  return extract_paths(ground(std::move(questions), *graph, settings.grounding), *graph,
                       StatementStyle(settings.style), settings.sampling);
}

Planner make_planner(const Settings& settings, const std::optional<Graph>& graph) {
  Planner planner(settings.conditions, settings.sampling, graph ? &*graph : nullptr,
                  StatementStyle(settings.style));
  for (const auto& wording : {settings.prompt.base_template, settings.prompt.knowledge_template}) {
    if (wording && PromptTemplate(*wording).has_context()) planner.note_context_in_template();
  }
  return planner;
}

}  // namespace kgprobe
