#include "base/progress.h"

#include "support/support.h"

namespace kgprobe {
namespace {

TEST(ProgressText, RateAndTimeLeftIgnoreCachedPrompts) {
  EXPECT_EQ(describe_progress({.worked = 100, .skipped = 400, .total = 1000, .seconds = 20},
                              ProgressUnit::kPrompts),
            "[########--------] 500/1000 prompts, 5.0/s, 1:40 left");
}

TEST(ProgressText, HasNoBarWithoutATotal) {
  EXPECT_EQ(describe_progress({.worked = 6'000'000, .seconds = 2}, ProgressUnit::kBytes),
            "6 MB, 3.0/s");
}

}  // namespace
}  // namespace kgprobe
