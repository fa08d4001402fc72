#include "base/progress.h"

#include "support/support.h"

namespace kgprobe {
namespace {

TEST(ProgressText, RateAndTimeLeftIgnoreCachedPrompts) {
  EXPECT_EQ(describe_progress({.worked = 100, .skipped = 400, .total = 1000, .seconds = 20},
                              ProgressUnit::kPrompts),
            "[########--------] 500/1000 prompts, 5.0/s, 1:40 left");
}

TEST(ProgressText, AStagesBarIsOfItsQuestionsWhateverThePromptsAreEstimatedAt) {
  for (const std::int64_t estimate : {500, 5000}) {
    EXPECT_THAT(describe_progress({.worked = 100,
                                   .total = estimate,
                                   .seconds = 20,
                                   .questions_done = 10,
                                   .questions = 40},
                                  ProgressUnit::kPrompts),
                testing::StartsWith("[####------------] 10/40 questions, 100 prompts, 5.0/s, "));
  }
}

TEST(ProgressText, OnlyTheLastStageCountsQuestions) {
  Progress progress("model", ProgressUnit::kPrompts);
  const std::size_t first = progress.add_stage();
  const std::size_t last = progress.add_stage();
  for (const std::size_t stage : {first, first, last}) progress.finish_question(stage);
  EXPECT_EQ(progress.state().questions_done, 1);
}

TEST(ProgressText, HasNoBarWithoutATotal) {
  EXPECT_EQ(describe_progress({.worked = 6'000'000, .seconds = 2}, ProgressUnit::kBytes),
            "6 MB, 3.0/s");
}

}  // namespace
}  // namespace kgprobe
