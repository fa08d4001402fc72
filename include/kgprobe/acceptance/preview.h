#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kgprobe/acceptance/planner.h"
#include "kgprobe/acceptance/prompter.h"

namespace kgprobe {

struct PreviewedPrompt {
  Prompt prompt;
  std::optional<PlannedStatement> statement{};  ///< Nothing for the base prompt.
  /// False if a run scores it only should its choice turn out to have a rank that is asked for.
  bool is_certain = true;
  /// False if a tolerance may end its conditions before they draw it.
  bool is_drawn = true;
};

using ScoreLookup = std::function<std::optional<Logprobs>(const ScoreRequest&)>;

/// The prompts that `score` and `intervene` would put to the model, without scoring any. `lookup`
/// gives the scores that are known, which settle the ranks and what a tolerance draws. With a null
/// planner, there is only the base prompt.
std::vector<PreviewedPrompt> preview_prompts(const Record& record, const Prompter& prompter,
                                             Planner* planner, const ScoreLookup& lookup);

}  // namespace kgprobe
