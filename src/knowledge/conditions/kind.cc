#include "knowledge/conditions/kind.h"

namespace kgprobe {

// clang-format off
const std::vector<ConditionKind>& condition_kinds() {
  using enum ConditionKind::Group;
  using enum ConditionKind::Amount;
  using enum ConditionKind::Trait;
  static const std::vector<ConditionKind> kKinds = {
      {"support", "top choice", kPaper, kTopRank, {}, "evidence", build_evidence},
      {"rival", "{nth} choice", kPaper, kRivalRank, {}, "evidence", build_evidence},
      {"noise", "{n} random statement{s}", kPaper, kCount, {10, 20, 30}, "noise", nullptr, kHasNoise | kIgnoresTolerance},
      {"gold", "gold evidence", kPaper, kNothing, {0}, "evidence", build_evidence, kTargetsAnswer},
      {"gold+noise", "gold evidence with {n}× noise", kPaper, kRatio, {0.25, 0.5, 1, 2, 3, 5}, "evidence", build_evidence,
       kTargetsAnswer | kHasNoise},
      {"empty", "instruction only", kControl, kNothing, {0}, "empty", build_empty},
      {"mention", "{nth} choice, name only", kControl, kAnyRank, {}, "mention", build_mention, kIgnoresTolerance},
      {"detour", "{nth} choice, by a detour", kControl, kAnyRank, {}, "detour", build_detour},
      {"corrupt", "{nth} choice, negated", kControl, kAnyRank, {}, "corrupt", build_corrupt},
      {"near-miss", "near misses", kControl, kNothing, {0}, "near-miss", build_near_miss},
      {"top", "top {n} passage{s}", kRetrieval, kCount, {1, 3, 5, 10}, "passages", build_passages},
      {"gold-alone", "gold passage alone", kAroundGold, kNothing, {0}, "passages", build_around_gold},
      {"gold-among", "gold passage and {n} other{s}", kAroundGold, kCount, {1, 2, 4, 9}, "passages", build_around_gold},
      {"gold-at", "gold passage {nth}", kAroundGold, kCount, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, "passages", build_around_gold},
      {"gold-last", "gold passage last", kAroundGold, kNothing, {0}, "passages", build_around_gold},
      {"no-gold", "gold passage removed", kAroundGold, kNothing, {0}, "passages", build_around_gold},
      {"echo", "a wrong answer's name only", kEcho, kNothing, {0}, "echo", build_echo, kIgnoresTolerance},
  };
  return kKinds;
}
// clang-format on

}  // namespace kgprobe
