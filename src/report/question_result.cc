#include "kgprobe/report/question_result.h"

#include <algorithm>

namespace kgprobe {

bool QuestionResult::is_same(std::size_t one, std::size_t other) const {
  return one == other || std::ranges::any_of(twins, [&](const auto& group) {
           return std::ranges::count(group, one) > 0 && std::ranges::count(group, other) > 0;
         });
}

const Outcome* QuestionResult::find(const Condition& condition) const {
  const auto found = std::ranges::partition_point(
      outcomes, [&](const Outcome& outcome) { return *outcome.condition < condition; });
  return found != outcomes.end() && *found->condition == condition ? &*found : nullptr;
}

}  // namespace kgprobe
