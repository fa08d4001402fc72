#include <fmt/format.h>

#include "kgprobe/acceptance/extract_paths.h"
#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/acceptance/score.h"
#include "kgprobe/base/error.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"
#include "pipeline/manifest.h"
#include "pipeline/scoring_job.h"

namespace kgprobe {
namespace {

void write_records(const RecordStream& records, const Settings& settings) {
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  while (const auto record = records->next()) file.write(to_line(*record));
  file.commit();
}

Model open_one_model(const Settings& settings, bool checks_prompts) {
  if (settings.models.size() > 1) {
    throw InputError(
        "a single stage takes one model; choose it with --model, or use `kgprobe run`");
  }
  return open_models(settings, checks_prompts).front();
}

}  // namespace

void index_command(const Settings& settings) {
  const Graph graph = open_graph(settings);
  if (!settings.output.empty()) write_file(settings.output, graph.index_bytes());
}

void vary_command(const Settings& settings) {
  write_records(vary(open_questions(settings), settings.variants), settings);
}

void ground_command(const Settings& settings) {
  const Graph graph = open_graph(settings);
  write_records(ground(open_questions(settings), graph, settings.grounding), settings);
}

void extract_paths_command(const Settings& settings) {
  const StatementStyle style(settings.style);
  const Graph graph = open_graph(settings);
  write_records(extract_paths(open_questions(settings), graph, style, settings.sampling), settings);
}

void score_command(const Settings& settings) {
  const Model model = open_one_model(settings, /*checks_prompts=*/true);
  ScoringJob job(model, settings.usable_cache());
  write_records(score(open_questions(settings), model, job.queue(), settings.prompt), settings);
  job.finish();
}

void stratify_command(const Settings& settings) {
  write_records(stratify(open_questions(settings), settings.band_edges), settings);
}

void intervene_command(const Settings& settings) {
  // Most of its prompt settings come from the records.
  const Model model = open_one_model(settings, /*checks_prompts=*/false);
  const std::optional<Graph> graph = open_graph_if_named(settings);
  Planner planner = make_planner(settings, graph);
  ScoringJob job(model, settings.usable_cache());
  write_records(
      intervene(open_questions(settings), model, job.queue(), settings.prompt, std::move(planner)),
      settings);
  job.finish();
}

void report_command(const Settings& settings) {
  std::vector<RecordFile> files;
  for (const RecordFile& file : question_files(settings)) {
    for (const Path& path : result_files(file.path)) files.push_back({path, file.dataset});
  }
  Results results;
  const RecordStream records = read_records(files, settings.limit);
  while (const auto record = records->next()) results.add(*record);

  const Report report(results, settings.report);
  OutputSet outputs;
  if (!settings.output.empty() && settings.output != "-") report.write(settings.output, outputs);
  outputs.commit();
  write_file("-", report.terminal_text());
}

}  // namespace kgprobe
