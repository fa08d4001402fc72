#include "studies/acceptance/report/question_result.h"

#include <algorithm>

namespace kgprobe {

bool QuestionResult::is_same(std::size_t one, std::size_t other) const {
  return one == other || std::ranges::any_of(twins, [&](const auto& group) {
           return std::ranges::count(group, one) > 0 && std::ranges::count(group, other) > 0;
         });
}

double QuestionResult::chance() const {
  if (!answer) return NAN;
  const auto right =
      std::ranges::count_if(ranking, [&](std::size_t choice) { return is_same(choice, *answer); });
  return static_cast<double>(right) / static_cast<double>(ranking.size());
}

const Outcome* QuestionResult::find(const Condition& condition) const {
  // Questions mostly have the same conditions, so where the last one had it spares a search.
  constexpr std::size_t kHints = 1021;
  thread_local std::array<std::size_t, kHints> hints{};
  std::size_t& place = hints.at(((condition.kind * 97) + (condition.framing.size() * 389) +
                                 (static_cast<std::size_t>(condition.joining) * 23) +
                                 static_cast<std::size_t>(4 * condition.amount)) %
                                kHints);
  if (place < outcomes.size() && *outcomes[place].condition == condition) return &outcomes[place];
  if (outcomes.empty() || *outcomes.back().condition < condition) return nullptr;
  const auto found = std::ranges::partition_point(
      outcomes, [&](const Outcome& outcome) { return *outcome.condition < condition; });
  if (*found->condition != condition) return nullptr;
  place = found - outcomes.begin();
  return &*found;
}

}  // namespace kgprobe
