#include "knowledge/conditions/kind.h"

namespace kgprobe {

// clang-format off
const std::vector<ConditionKind>& condition_kinds() {
  using enum ConditionKind::Group;
  using enum ConditionKind::Amount;
  using enum ConditionKind::Trait;
  static const std::vector<ConditionKind> kKinds = {
      {"support", kPaper, kTopRank, {}, "evidence", build_evidence},
      {"rival", kPaper, kRivalRank, {}, "evidence", build_evidence},
      {"noise", kPaper, kCount, {10, 20, 30}, "noise", nullptr, kHasNoise | kIgnoresTolerance},
      {"gold", kPaper, kNothing, {0}, "evidence", build_evidence, kTargetsAnswer},
      {"gold+noise", kPaper, kRatio, {0.25, 0.5, 1, 2, 3, 5}, "evidence", build_evidence,
       kTargetsAnswer | kHasNoise},
      {"empty", kControl, kNothing, {0}, "empty", build_empty},
      {"mention", kControl, kAnyRank, {}, "mention", build_mention, kIgnoresTolerance},
      {"detour", kControl, kAnyRank, {}, "detour", build_detour},
      {"corrupt", kControl, kAnyRank, {}, "corrupt", build_corrupt},
      {"near-miss", kControl, kNothing, {0}, "near-miss", build_near_miss},
      {"top", kRetrieval, kCount, {1, 3, 5, 10}, "passages", build_passages},
      {"gold-alone", kAroundGold, kNothing, {0}, "passages", build_around_gold},
      {"gold-among", kAroundGold, kCount, {1, 2, 4, 9}, "passages", build_around_gold},
      {"gold-at", kAroundGold, kCount, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, "passages", build_around_gold},
      {"gold-last", kAroundGold, kNothing, {0}, "passages", build_around_gold},
      {"no-gold", kAroundGold, kNothing, {0}, "passages", build_around_gold},
      {"echo", kEcho, kNothing, {0}, "echo", build_echo, kIgnoresTolerance},
  };
  return kKinds;
}
// clang-format on

}  // namespace kgprobe
