#include "kgprobe/acceptance/preview.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "kgprobe/stats/distribution.h"

namespace kgprobe {
namespace {

// The true ranking, or else its rotations, which between them put every choice at every rank.
std::vector<std::vector<std::size_t>> possible_rankings(const ScoreRequest& base, bool takes_mean,
                                                        const ScoreLookup& lookup) {
  if (auto scores = lookup(base)) {
    if (takes_mean) divide_by_target_lengths(*scores, base);
    return {rank_descending(softmax(*scores))};
  }
  std::vector<std::size_t> ranking(base.targets.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::vector<std::vector<std::size_t>> rotations;
  while (rotations.size() < ranking.size()) {
    rotations.push_back(ranking);
    std::ranges::rotate(ranking, ranking.begin() + 1);
  }
  return rotations;
}

}  // namespace

std::vector<PreviewedPrompt> preview_prompts(const Record& record, const Prompter& prompter,
                                             Planner* planner, const ScoreLookup& lookup) {
  std::vector<PreviewedPrompt> prompts = {{.prompt = prompter.prompt(record, std::nullopt)}};
  if (planner == nullptr) return prompts;

  const auto rankings = possible_rankings(prompts[0].prompt.request, prompter.takes_mean(), lookup);
  std::map<std::string, std::set<std::size_t>> needed_by;
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    for (const PlannedStatement& planned : planner->plan(record, rankings[i]).statements) {
      std::set<std::size_t>& needs = needed_by[planned.statement.text];
      if (needs.empty()) {
        prompts.push_back(
            {.prompt = prompter.prompt(record, planned.statement.text), .statement = planned});
      }
      needs.insert(i);
    }
  }
  for (PreviewedPrompt& previewed : prompts) {
    if (!previewed.statement) continue;
    previewed.is_certain = needed_by[previewed.statement->statement.text].size() == rankings.size();
  }
  return prompts;
}

}  // namespace kgprobe
