#include "model/token_budget.h"
#include "support/support.h"

namespace kgprobe {
namespace {

// A device that holds so many tokens, and scores a prompt with its first.
struct SmallDevice {
  std::size_t room = 0;
  std::vector<std::size_t> tried{};  // Each attempt's number of requests.

  std::optional<std::vector<Logprobs>> operator()(const BatchPart& part) {
    tried.push_back(part.requests.size());
    std::vector<Logprobs> scores;
    std::size_t tokens = part.prompt_tokens;
    for (const ScoreRequest& request : part.requests) {
      scores.push_back({1.0 * request.prompt[0]});
      tokens += request.targets[0].size();
    }
    return tokens <= room ? std::optional(scores) : std::nullopt;
  }
};

// With its target, each has one token more.
std::vector<ScoreRequest> prompts_of(const std::vector<std::size_t>& lengths) {
  std::vector<ScoreRequest> batch;
  batch.reserve(lengths.size());
  for (const std::size_t length : lengths)
    batch.push_back({TokenIds(length, static_cast<TokenId>(batch.size())), {{0}}});
  return batch;
}

TEST(BatchParts, BackOffByTokensAndNotByPrompts) {
  SmallDevice device{.room = 110};
  TokenBudget budget(1000);
  const auto scores =
      score_in_parts(prompts_of({99, 9, 9, 9, 9, 9, 9}), false, budget, std::ref(device));
  EXPECT_EQ(scores, (std::vector<Logprobs>{{0}, {1}, {2}, {3}, {4}, {5}, {6}}));
  EXPECT_THAT(device.tried, ElementsAre(7, 1, 6));
}

TEST(BatchParts, CountASharedStartOnceInEach) {
  const std::vector<ScoreRequest> batch(10, prompts_of({95})[0]);
  SmallDevice device{.room = 100};
  TokenBudget budget(100);
  score_in_parts(batch, true, budget, std::ref(device));
  EXPECT_THAT(device.tried, ElementsAre(5, 5));
}

TEST(BatchParts, TryOnePromptOnceMoreAloneAndThenGiveUp) {
  TokenBudget budget(100);
  std::vector<bool> last_tries;
  const auto fail = [&](const BatchPart& part) {
    last_tries.push_back(part.is_last_try);
    return std::nullopt;
  };
  EXPECT_THROW(score_in_parts(prompts_of({9, 9}), false, budget, fail), OutOfDeviceMemory);
  EXPECT_THAT(last_tries, ElementsAre(false, false, true));
}

TEST(TokenBudgets, RecoverUpToThePlanAndNoFurther) {
  TokenBudget budget(1000);
  budget.note_failure(400);
  budget.note_failure(800);  // Another worker's, from before the first was known.
  EXPECT_EQ(budget.limit(), 200);
  for (int batch = 0; batch < 100; ++batch) budget.note_success(budget.limit());
  EXPECT_EQ(budget.limit(), 1000);
}

TEST(TokenBudgets, TryEverLessOftenWhileMemoryStaysShort) {
  SmallDevice device{.room = 50};
  TokenBudget budget(100);
  const std::vector<ScoreRequest> batch = prompts_of(std::vector<std::size_t>(10, 9));
  for (int i = 0; i < 500; ++i) score_in_parts(batch, false, budget, std::ref(device));
  EXPECT_LT(std::ranges::count_if(device.tried, [](std::size_t size) { return size > 5; }), 12);
}

}  // namespace
}  // namespace kgprobe
