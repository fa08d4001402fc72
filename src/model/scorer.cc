#include "kgprobe/model/scorer.h"

#include <algorithm>

namespace kgprobe {

void UnlistedLetters::append_to(Logprobs& scores) const {
  if (choices.empty()) return;
  scores.push_back(mass);
  for (const std::size_t choice : choices) scores.push_back(static_cast<double>(choice));
}

UnlistedLetters UnlistedLetters::take_from(Logprobs& scores, std::size_t targets) {
  if (scores.size() <= targets) return {};
  UnlistedLetters unlisted{.mass = scores[targets]};
  for (const double choice : std::span(scores).subspan(targets + 1))
    unlisted.choices.push_back(static_cast<std::size_t>(choice));
  scores.resize(targets);
  return unlisted;
}

double UnlistedLetters::bound(const Logprobs& scores) const {
  double listed = 0;
  for (std::size_t choice = 0; choice < scores.size(); ++choice) {
    if (std::ranges::count(choices, choice) == 0) listed += std::exp(scores[choice]);
  }
  return choices.empty() ? 0 : mass / (listed + mass);
}

}  // namespace kgprobe
