

#include "kgprobe/acceptance/extract_paths.h"
#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/acceptance/score.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"
#include "pipeline/scoring_job.h"

namespace kgprobe {

void index_command(const Settings& settings) {
  const Graph graph = open_graph(settings);
  if (!settings.output.empty()) write_file(settings.output, graph.index_bytes());
}

void vary_command(const Settings& settings) { write_records(open_variants(settings), settings); }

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
  write_records(stratify(open_questions(settings), settings.band_edges()), settings);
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

}  // namespace kgprobe
