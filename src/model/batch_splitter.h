#pragma once

#include <functional>
#include <optional>

#include "kgprobe/model/scorer.h"
#include "model/token_budget.h"

namespace kgprobe {

struct BatchPart {
  std::span<const ScoreRequest> requests;
  std::size_t prompt_tokens = 0;  ///< A start that neighbours share counts once.
  bool is_last_try = false;       ///< It is one request, which has already run out of memory.
};

/// Returns nothing if memory ran out.
using PartScorer = std::function<std::optional<std::vector<Logprobs>>(const BatchPart&)>;

/// Scores a batch in parts whose tokens, of prompts and targets, are within the budget. Throws
/// OutOfDeviceMemory if a last try fails.
std::vector<Logprobs> score_in_parts(std::span<const ScoreRequest> batch, bool shares_prefixes,
                                     TokenBudget& budget, const PartScorer& score);

}  // namespace kgprobe
