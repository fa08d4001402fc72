#include <algorithm>

#include "base/strings.h"
#include "model/token_budget.h"

namespace kgprobe {
namespace {

struct Extent {
  std::size_t requests = 0;
  std::size_t prompt_tokens = 0;
  std::size_t tokens = 0;
};

// As many of the first requests as the limit allows, and at least one.
Extent take_within(std::span<const ScoreRequest> batch, bool shares_prefixes, std::size_t limit) {
  Extent taken;
  for (const ScoreRequest& request : batch) {
    std::size_t fresh = request.prompt.size();
    if (shares_prefixes && taken.requests > 0) {
      fresh = request.prompt.end() -
              std::ranges::mismatch(request.prompt, batch[taken.requests - 1].prompt).in1;
    }
    std::size_t tokens = taken.tokens + fresh;
    for (const TokenIds& target : request.targets) tokens += target.size();
    if (taken.requests > 0 && tokens > limit) break;
    taken = {taken.requests + 1, taken.prompt_tokens + fresh, tokens};
  }
  return taken;
}

}  // namespace

std::vector<Logprobs> score_in_parts(std::span<const ScoreRequest> batch, bool shares_prefixes,
                                     TokenBudget& budget, const PartScorer& score) {
  std::vector<Logprobs> scores;
  while (scores.size() < batch.size()) {
    const auto rest = batch.subspan(scores.size());
    const Extent extent = take_within(rest, shares_prefixes, budget.limit());
    BatchPart part{rest.first(extent.requests), extent.prompt_tokens};
    auto scored = score(part);
    if (!scored) budget.note_failure(extent.tokens);
    if (!scored && extent.requests == 1) {
      part.is_last_try = true;
      scored = score(part);
      if (!scored) {
        throw OutOfDeviceMemory("the GPU has too little free memory for one prompt of " +
                                counted(extent.prompt_tokens, "token") +
                                "; free some, shorten the prompts, or use --device cpu");
      }
    }
    if (!scored) continue;
    budget.note_success(extent.tokens);
    std::ranges::move(*scored, std::back_inserter(scores));
  }
  return scores;
}

}  // namespace kgprobe
