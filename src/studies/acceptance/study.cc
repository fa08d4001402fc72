#include "studies/acceptance/study.h"

#include "engine/chain.h"
#include "engine/inputs.h"
#include "knowledge/ground.h"
#include "report/methods.h"
#include "studies/acceptance/report/results.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

RecordStream start_score(RecordStream records, const Run& run) {
  return score(std::move(records), run.probed(), run.settings().prompt);
}

RecordStream start_stratify(RecordStream records, const Run& run) {
  const auto& edges = run.settings().of<AcceptanceSettings>().reanalysis.band_edges;
  return stratify(std::move(records), edges.value_or(BandEdges()));
}

RecordStream start_intervene(RecordStream records, const Run& run) {
  const Settings& settings = run.settings();
  Runtime& runtime = run.probed();
  return intervene(std::move(records), runtime, settings.prompt,
                   run.planner(settings.conditions, settings.framings));
}

bool draws_statements(const Settings& settings) { return settings.conditions.takes_tolerance(); }

std::set<std::string> check_questions(const Run& run) {
  const Settings& settings = run.settings();
  ConditionList conditions = settings.conditions;
  conditions.apply(settings.framings);
  std::size_t most_choices = 0;
  bool can_plant = false;
  const RecordStream records = open_variants(settings);
  while (const auto record = records->next()) {
    most_choices = std::max(most_choices, record->choices().size());
    can_plant |= !read_passages(*record).empty() || record->has("counter_answers");
    with_own_templates({}, *record);
    if (record->has("evidence")) read_evidence(*record, settings.sampling);
  }
  if (conditions.last_rank() > most_choices && !settings.cluster.shard) {
    throw InputError(
        "`conditions` names rank " + std::to_string(conditions.last_rank()) +
        ", and no question has so many choices; leave it out, or name the whole family");
  }
  if (conditions.plants_answers() && !can_plant && !settings.cluster.shard) {
    throw InputError(
        "`conditions` needs a wrong answer planted in passages, and no question has `passages` or "
        "`counter_answers`; to tell whether the model echoes a graph's evidence, use `controls`");
  }
  // Of all the questions, since one shard may well have no path.
  if (const Graph* graph = run.graph())
    report_path_coverage(read_questions(settings), *graph, settings.grounding,
                         conditions.has_target());
  return {};
}

void check_models(const Run& run) {
  for (const ModelSpec& spec : run.settings().models) {
    // Before a run is submitted, its server need not be up.
    if (!spec.server || run.mode() != Run::Mode::kStage)
      Prompter(run.runtime(spec).model(), run.settings().prompt);
  }
}

Json describe_scoring(const Run& run, const Record& /*last*/) {
  const Prompter prompter(run.probed().model(), run.settings().prompt);
  const ProgressState prompts = run.probed().take_totals();
  Json entry = prompter.describe();
  entry.update({{"knowledge_template", prompter.knowledge_template()},
                {"prompts", {{"new", prompts.worked}, {"cached", prompts.skipped}}},
                {"scoring_seconds", prompts.seconds}});
  return entry;
}

}  // namespace

Study acceptance_study() {
  const std::string scoring = "model check_prompts batch_tokens format scoring templates ";
  const std::string planning = scoring + "graph statements tolerance ";
  return {
      .name = "acceptance",
      .question = "When does the model accept the evidence in its prompt?",
      .aim = "measured how models accept knowledge in their prompts" + cite("ghanbari2026listen"),
      .starter = {"starter/experiment.yaml", "demo/questions.jsonl", "demo/graph.tsv"},
      .stages = after_shared_stages({
          {.name = "score",
           .help = "Score the choices without knowledge",
           .example = "-i paths.jsonl --model google/flan-t5-small -o scored.jsonl",
           .uses = scoring,
           .work = Stage::Work::kScores,
           .start = start_score,
           .check_field = &kBaseCheck},
          {.name = "stratify",
           .help = "Sort the questions by confidence: low, mid or high",
           .example = "-i scored.jsonl -o banded.jsonl",
           .uses = "band_edges",
           .start = start_stratify},
          {.name = "intervene",
           .help = "Score the choices again with each statement in the prompt",
           .example =
               "-i banded.jsonl --model google/flan-t5-small --graph graph.tsv -o results.jsonl",
           .uses = planning + "conditions framings",
           .only_if = {{"tolerance",
                        {"a condition that draws its statements, such as `rival`",
                         draws_statements}}},
           .work = Stage::Work::kScores,
           .start = start_intervene,
           .preview = preview_scoring,
           .check_field = &kStatementsCheck},
      }),
      .settings = acceptance_settings,
      .scores = [](const Settings&) { return true; },
      .check_questions = check_questions,
      .check_models = check_models,
      .describe = describe_scoring,
      .has_results = [](const Record& record) { return record.has(kConditions); },
      .analyse = analyse_scores,
      .measures = {"accuracy", "base_accuracy", "gain", "helped", "harmed", "adoption",
                   "switched_by_noise", "rescued"},
      .further_measures = {"acceptance", "lift", "robustness", "switched"},
      .explain = explain_scores,
      .exporter = score_exporter,
      .fit_policy = fit_evidence_policy,
      .apply_policy = apply_evidence_policy};
}

}  // namespace kgprobe
