#include "kgprobe/model/score_queue.h"

#include <atomic>

#include "support/support.h"

namespace kgprobe {
namespace {

// Scores a prompt by its first token, and fails on a negative one.
class CountingScorer final : public Scorer {
 public:
  explicit CountingScorer(std::atomic<int>& scored) : scored_(&scored) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    std::vector<Logprobs> scores;
    for (const ScoreRequest& request : batch) {
      if (request.prompt[0] < 0) throw std::runtime_error("broken");
      scores.push_back({-1.0 * request.prompt[0]});
      ++*scored_;
    }
    return scores;
  }
  std::size_t workers() const override { return 3; }
  std::size_t batch_tokens() const override { return 8; }

 private:
  std::atomic<int>* scored_;
};

class Queue : public Sandbox {
 public:
  std::atomic<int> scored = 0;
  int loads = 0;

  void score_all(const TokenIds& prompts, const std::string& scope = "model") {
    ScoreCache cache(path("cache"));
    Progress progress("test", ProgressUnit::kPrompts);
    ScoreQueue queue(
        cache, scope,
        [this] {
          ++loads;
          return std::make_unique<CountingScorer>(scored);
        },
        progress);
    std::vector<ScoreQueue::Ticket> tickets;
    for (const TokenId id : prompts)
      tickets.push_back(queue.submit({.prompt = {id}, .targets = {{1}}}));
    queue.flush();
    for (std::size_t i = 0; i < prompts.size(); ++i)
      EXPECT_THAT(tickets[i].get(), ElementsAre(-prompts[i]));
  }
};

TEST_F(Queue, ScoresEachDistinctPromptOnce) {
  TokenIds prompts(500);
  for (int i = 0; TokenId& id : prompts) id = i++ % 123;
  score_all(prompts);
  EXPECT_EQ(scored, 123);
}

TEST_F(Queue, LoadsNoModelWhenAllIsCached) {
  score_all({1, 2});
  score_all({2, 1});
  EXPECT_EQ(loads, 1);
  score_all({1}, "another model");
  EXPECT_EQ(loads, 2);
}

TEST_F(Queue, PassesOnAWorkersFailure) { EXPECT_THROW(score_all({1, -1, 2}), std::runtime_error); }

}  // namespace
}  // namespace kgprobe
