#include "kgprobe/acceptance/extract_paths.h"
#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/acceptance/score.h"
#include "pipeline/inputs.h"
#include "pipeline/run_folder.h"
#include "pipeline/scoring_job.h"

namespace kgprobe {
namespace {

// Before any download or scoring, so that a slip in the last file costs nothing.
void check_questions(const Settings& settings) {
  const RecordStream records = open_variants(settings);
  while (const auto record = records->next()) {
    record->choices();
    read_passages(*record);
    with_own_templates({}, *record);
    if (record->has("evidence")) read_evidence(*record, settings.sampling);
  }
}

void run_model(const Model& model, const Settings& settings, const std::optional<Graph>& graph,
               RunFolder& folder) {
  StageFiles files = folder.files_for(model.name());
  ScoringJob job(model, settings.usable_cache());

  RecordStream records = open_variants(settings);
  if (settings.variants.has_variants()) records = files.keep("vary", std::move(records));
  if (graph) {
    records = files.keep("ground", ground(std::move(records), *graph, settings.grounding));
    records = files.keep("extract-paths",
                         extract_paths(std::move(records), *graph, StatementStyle(settings.style),
                                       settings.sampling));
  }
  records = files.keep("score", score(std::move(records), model, job.queue(), settings.prompt));
  records = files.keep("stratify", stratify(std::move(records), settings.band_edges()));
  records = files.keep("intervene", intervene(std::move(records), model, job.queue(),
                                              settings.prompt, make_planner(settings, graph)));
  PrecisionError error;
  while (const auto record = records->next()) {
    folder.add_result(*record);
    error.add_checks(*record);
  }

  const Prompter prompter(model, settings.prompt);
  const ProgressState prompts = job.finish();
  Json entry = prompter.describe();
  entry.update({{"knowledge_template", prompter.knowledge_template()},
                {"prompts", {{"new", prompts.worked}, {"cached", prompts.skipped}}},
                {"scoring_seconds", prompts.seconds}});
  if (is_lower_precision(model.dtype())) entry["precision_error"] = error.to_json();
  folder.manifest().add_model(model, std::move(entry), files.names());
}

}  // namespace

void run_acceptance(const Settings& settings) {
  RunFolder::check(settings);
  check_questions(settings);
  require_models(settings);
  const std::optional<Graph> graph = open_graph_for_run(settings);
  const std::vector<Model> models = open_models(settings);
  RunFolder folder(settings);
  for (const Model& model : models) run_model(model, settings, graph, folder);
  folder.finish();
}

}  // namespace kgprobe
