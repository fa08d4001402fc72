#include "pipeline/inputs.h"

#include <unistd.h>

#include "kgprobe/base/error.h"
#include "kgprobe/dataset/named_data.h"

namespace kgprobe {
namespace {

Path locate(const std::string& path_or_name, const Settings& settings) {
  if (!is_data_name(path_or_name)) return path_or_name;
  return fetch_named_data(path_or_name, settings.cache_folder(), settings.data_mirror);
}

}  // namespace

std::vector<RecordFile> question_files(const Settings& settings) {
  if (settings.questions.empty()) {
    if (isatty(STDIN_FILENO) == 1)
      throw InputError("there is no input; give -i FILE, or pipe records in");
    return {{.path = "-", .dataset = settings.dataset}};
  }
  std::vector<RecordFile> files;
  for (const std::string& source : settings.questions) {
    const bool takes_own_name = settings.dataset.empty() && is_data_name(source);
    files.push_back(
        {.path = locate(source, settings), .dataset = takes_own_name ? source : settings.dataset});
  }
  return files;
}

RecordStream open_questions(const Settings& settings) {
  return read_records(question_files(settings), settings.limit);
}

Path graph_file(const Settings& settings) {
  if (settings.graph.empty()) throw InputError("no graph is named; give --graph FILE");
  return locate(settings.graph, settings);
}

Graph open_graph(const Settings& settings) {
  return open_graph(graph_file(settings), settings.graph_preset, settings.usable_cache());
}

std::optional<Graph> open_graph_if_named(const Settings& settings) {
  if (settings.graph.empty()) return std::nullopt;
  return open_graph(settings);
}

std::vector<Model> open_models(const Settings& settings, bool checks_prompts) {
  if (settings.models.empty()) {
    throw InputError(
        "no model is named; give --model google/flan-t5-small, or `models` in a config");
  }
  ModelOptions options = settings.model;
  options.cache_folder = settings.usable_cache();
  options.check_seed = settings.sampling.seed;
  std::vector<Model> models;
  for (const ModelSpec& spec : settings.models) {
    const Model& model = models.emplace_back(spec, options);
    if (checks_prompts) Prompter(model, settings.prompt);
  }
  return models;
}

Planner make_planner(const Settings& settings, const std::optional<Graph>& graph) {
  return {settings.conditions, settings.sampling, graph ? &*graph : nullptr,
          StatementStyle(settings.style)};
}

}  // namespace kgprobe
