#include <fmt/format.h>

#include <set>

#include "kgprobe/acceptance/extract_paths.h"
#include "kgprobe/acceptance/preview.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/model/score_cache.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"

namespace kgprobe {
namespace {

using PromptVisitor = std::function<void(const Record&, const PreviewedPrompt&, bool is_cached)>;

RecordStream questions_with_evidence(const Settings& settings, const std::optional<Graph>& graph) {
  RecordStream records = open_questions(settings);
  if (!graph) return records;
  return extract_paths(ground(std::move(records), *graph, settings.grounding), *graph,
                       StatementStyle(settings.style), settings.sampling);
}

// Visits each distinct prompt of a run once. It downloads no weights, and so takes a model whose
// weights are not here to have no cached scores.
void visit_prompts(const Settings& settings, const Model& model, const std::optional<Graph>& graph,
                   const PromptVisitor& visit) {
  ScoreCache cache(settings.usable_cache());
  const std::string scope = model.has_weights_at_hand() ? model.cache_scope() : "";
  const ScoreLookup lookup = [&](const ScoreRequest& request) {
    return cache.find(score_key(scope, request));
  };
  const Prompter prompter(model, settings.prompt);
  Planner planner = make_planner(settings, graph);
  Notices notices;
  std::set<Hash128> seen;
  const RecordStream records = questions_with_evidence(settings, graph);
  while (const auto record = records->next()) {
    const bool has_knowledge = record->has("evidence") || !settings.conditions.is_default();
    if (!has_knowledge) {
      notices.give_once(record->origin,
                        "with no graph and no `evidence`, there is only the base prompt");
    }
    for (PreviewedPrompt& previewed :
         preview_prompts(*record, prompter, has_knowledge ? &planner : nullptr, lookup)) {
      previewed.prompt.text = prompter.full_text(previewed.prompt);
      const ScoreRequest& request = previewed.prompt.request;
      if (seen.insert(score_key(scope, request)).second) {
        visit(*record, previewed, lookup(request).has_value());
      }
    }
  }
}

Json describe_prompt(const Model& model, const Record& record, const PreviewedPrompt& previewed) {
  Json fields = {{"model", model.name()},
                 {"dataset", record.text("dataset")},
                 {"id", record.id()},
                 {"kind", previewed.statement ? previewed.statement->kind() : "base"},
                 {"prompt", previewed.prompt.text},
                 {"targets", previewed.prompt.targets},
                 {"prompt_ids", previewed.prompt.request.prompt},
                 {"target_ids", previewed.prompt.request.targets}};
  if (record.has("variant")) fields["variant"] = record.text("variant");
  if (!previewed.is_certain) fields["depends_on_rank"] = true;
  return fields;
}

}  // namespace

void dry_run_command(const Settings& settings) {
  if (settings.questions.empty())
    throw InputError("no questions are named; give --config FILE or -i FILE");
  const std::vector<Model> models = open_models(settings);
  const std::optional<Graph> graph = open_graph_if_named(settings);
  for (const Model& model : models) {
    std::size_t total = 0;
    std::size_t cached = 0;
    bool is_exact = true;
    visit_prompts(settings, model, graph,
                  [&](const Record&, const PreviewedPrompt& previewed, bool is_cached) {
                    ++total;
                    cached += is_cached ? 1 : 0;
                    is_exact &= previewed.is_certain;
                  });
    write_file("-", fmt::format("{}: {}{}, {} cached, {} new\n", printable(model.name()),
                                is_exact ? "" : "at most ", counted(total, "prompt"), cached,
                                total - cached));
  }
}

void prompts_command(const Settings& settings) {
  const std::vector<Model> models = open_models(settings);
  const std::optional<Graph> graph = open_graph_if_named(settings);
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  for (const Model& model : models) {
    visit_prompts(
        settings, model, graph, [&](const Record& record, const PreviewedPrompt& previewed, bool) {
          file.write(to_line({.fields = describe_prompt(model, record, previewed), .origin = ""}));
        });
  }
  file.commit();
}

}  // namespace kgprobe
