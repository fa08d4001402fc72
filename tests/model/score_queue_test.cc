#include "model/score_queue.h"

#include <atomic>
#include <numeric>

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

class SharingScorer final : public Scorer {
 public:
  explicit SharingScorer(std::vector<std::size_t>& sizes) : sizes_(&sizes) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    sizes_->push_back(batch.size());
    return std::vector<Logprobs>(batch.size(), {-1.0});
  }
  std::size_t workers() const override { return 1; }
  std::size_t batch_tokens() const override { return 100; }
  bool shares_prefixes() const override { return true; }

 private:
  std::vector<std::size_t>* sizes_;
};

TEST_F(Queue, KeepsPromptsTogetherBehindAnOpeningThatFillsABatch) {
  std::vector<std::size_t> sizes;
  ScoreCache cache(path("cache"));
  Progress progress("test", ProgressUnit::kPrompts);
  ScoreQueue queue(
      cache, "model", [&] { return std::make_unique<SharingScorer>(sizes); }, progress);
  for (TokenId own = 1; own <= 5; ++own) {
    TokenIds prompt(150, 0);
    prompt.resize(250, own);
    queue.submit({.prompt = prompt, .targets = {{1}}});
  }
  queue.drain();
  EXPECT_THAT(sizes, ElementsAre(5));
}

std::vector<ScoreRequest> requests_for(const TokenIds& prompts) {
  std::vector<ScoreRequest> requests;
  for (const TokenId id : prompts) requests.push_back({.prompt = {id}, .targets = {{1}}});
  return requests;
}

class OpenQueue : public Queue {
 public:
  ScoreCache cache{path("cache")};
  Progress progress{"test", ProgressUnit::kPrompts};
  ScoreQueue queue{cache, "model",
                   [this] {
                     ++loads;
                     return std::make_unique<CountingScorer>(scored);
                   },
                   progress};

  std::vector<ScoreQueue::Ticket> submit(const TokenIds& prompts) {
    return queue.submit_all(queue.look_up(requests_for(prompts)));
  }
};

TEST_F(OpenQueue, DrainingStoresAllAndKeepsTheScorer) {
  const auto tickets = submit({1, 2, 3});
  queue.drain();
  EXPECT_TRUE(std::ranges::all_of(tickets, is_done<ScoreQueue::Ticket>));
  EXPECT_EQ(ScoreCache(path("cache")).find(score_key("model", requests_for({3})[0])), Logprobs{-3});
  submit({4});
  queue.drain();
  EXPECT_EQ(scored, 4);
  EXPECT_EQ(loads, 1);
}

TEST_F(OpenQueue, DrainingRethrowsAFailure) {
  submit({1, -1});
  EXPECT_THROW(queue.drain(), std::runtime_error);
}

// With so many others between, the queue no longer remembers the twin's key.
TEST_F(OpenQueue, ATwinStoredAfterTheLookUpIsNotScoredAgain) {
  int distinct = 0;
  for (const int others : {0, 20'000}) {
    TokenIds prompts(others + 1);
    std::iota(prompts.begin(), prompts.end(), distinct);
    ScoreQueue::Lookup early = queue.look_up(requests_for({distinct}));
    submit(prompts);
    queue.drain();
    const auto tickets = queue.submit_all(std::move(early));
    queue.drain();
    EXPECT_THAT(tickets.at(0).get(), ElementsAre(-distinct));
    distinct += others + 1;
    EXPECT_EQ(scored, distinct);
  }
  EXPECT_EQ(progress.state().skipped, 2);
}

TEST_F(OpenQueue, LookUpsOnOtherThreadsScoreEachPromptOnce) {
  std::vector<TokenIds> rounds(40, TokenIds(25));
  for (int i = 0; TokenIds& round : rounds) {
    for (TokenId& id : round) id = i++ * 7 % 123;
  }
  std::vector<ScoreQueue::Lookup> lookups(rounds.size());
  std::vector<std::future<void>> steps(rounds.size());
  ThreadPool& feeders = queue.feeders(4);
  for (std::size_t i = 0; i < rounds.size(); ++i)
    steps[i] = feeders.post([&, i] { lookups[i] = queue.look_up(requests_for(rounds[i])); });
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    feeders.wait(steps[i]);
    const auto tickets = queue.submit_all(std::move(lookups[i]));
    queue.flush();
    for (std::size_t j = 0; j < tickets.size(); ++j)
      EXPECT_THAT(tickets[j].get(), ElementsAre(-rounds[i][j]));
  }
  EXPECT_EQ(scored, 123);
  EXPECT_EQ(progress.state().skipped, 1000 - 123);
}

}  // namespace
}  // namespace kgprobe
