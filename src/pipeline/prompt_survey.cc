#include "pipeline/prompt_survey.h"

#include <set>

#include "kgprobe/model/score_cache.h"
#include "pipeline/inputs.h"

namespace kgprobe {

void visit_prompts(const Settings& settings, const Model& model, const std::optional<Graph>& graph,
                   const PromptVisitor& visit) {
  ScoreCache cache(settings.usable_cache());
  const std::string scope = model.presumed_cache_scope();
  const ScoreLookup lookup = [&](const ScoreRequest& request) {
    std::optional<Logprobs> scores = cache.find(score_key(scope, request));
    if (scores) UnlistedLetters::take_from(*scores, request.targets.size());
    return scores;
  };
  Prompters prompters(model, settings.prompt);
  Planner planner = make_planner(settings, graph);
  Notices notices;
  std::set<Hash128> seen;
  const RecordStream records = with_evidence(open_variants(settings), settings, graph);
  while (const auto record = records->next()) {
    const bool has_knowledge =
        record->has("evidence") || has_passages(*record) || !settings.conditions.is_default();
    if (!has_knowledge) {
      notices.give_once(record->origin,
                        "with no graph and no `evidence`, there is only the base prompt");
    }
    for (const PreviewedPrompt& previewed : preview_prompts(
             *record, *prompters.for_record(*record), has_knowledge ? &planner : nullptr, lookup)) {
      const ScoreRequest& request = previewed.prompt.request;
      if (seen.insert(score_key(scope, request)).second) {
        visit(*record, previewed, lookup(request).has_value());
      }
    }
  }
}

}  // namespace kgprobe
