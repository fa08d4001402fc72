#include <cmath>

#include "base/random.h"
#include "kgprobe/model/request_encoder.h"
#include "model/backends.h"
#include "model/plain_t5.h"

namespace kgprobe {
namespace {

void expect_transformers_scores(const Path& folder, const Backend& backend) {
  SCOPED_TRACE(folder);
  const Model model(folder, backend.options);
  const RequestEncoder encoder(model, {});
  const std::vector<Json> expected = read_jsonl(folder / "expected.jsonl");
  std::vector<ScoreRequest> batch;
  for (const Json& row : expected) {
    batch.push_back(encoder.encode(row["prompt"], row["targets"]));
    EXPECT_EQ(batch.back().prompt, row["prompt_ids"].get<TokenIds>());
    EXPECT_EQ(batch.back().targets, row["target_ids"].get<std::vector<TokenIds>>());
  }
  const std::vector<Logprobs> scores = model.load_scorer()->score(batch);
  expect_the_kernels_asked_for(model);
  ASSERT_GT(scores.size(), 5);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    // Rounding errors add up over a long target's tokens as a random walk's steps do.
    const auto longest = std::ranges::max(batch[i].targets, {}, &TokenIds::size).size();
    const double growth = std::max(1.0, std::sqrt(static_cast<double>(longest) / 8));
    EXPECT_THAT(scores[i], Pointwise(DoubleNear(backend.tolerance * growth),
                                     expected[i]["logprobs"].get<Logprobs>()));
  }
}

// Few distinct tokens in the targets, so that they share prefixes and repeat.
std::vector<ScoreRequest> random_requests(std::size_t count) {
  Random random(count);
  const auto tokens = [&](std::size_t longest, std::size_t vocabulary) {
    TokenIds ids(1 + random.below(longest));
    for (TokenId& id : ids) id = static_cast<TokenId>(random.below(vocabulary));
    return ids;
  };
  std::vector<ScoreRequest> requests(count);
  for (ScoreRequest& request : requests) {
    request.prompt = tokens(random.below(4) == 0 ? 300 : 20, 400);
    request.targets.resize(1 + random.below(7));
    for (TokenIds& target : request.targets) target = tokens(5, 3);
  }
  return requests;
}

using Scores = EveryBackend;

TEST_P(Scores, OfTinyT5CheckpointsMatchTransformers) {
  std::size_t checkpoints = 0;
  for (const auto& folder : std::filesystem::directory_iterator(reference_path("tiny_t5"))) {
    expect_transformers_scores(folder, GetParam());
    ++checkpoints;
  }
  EXPECT_EQ(checkpoints, 13);
}

TEST_P(Scores, MatchThePlainT5InAnyBatch) {
  const auto scorer = Model(tiny_model(), GetParam().options).load_scorer();
  const std::vector<ScoreRequest> requests = random_requests(30);
  const std::vector<Logprobs> expected = score_with_plain_t5(tiny_model(), requests);
  for (const std::size_t size : {30, 1, 6}) {
    for (std::size_t first = 0; first < requests.size(); first += size) {
      const auto scores = scorer->score(std::span(requests).subspan(first, size));
      for (std::size_t i = 0; i < size; ++i) {
        EXPECT_THAT(scores[i], Pointwise(DoubleNear(GetParam().tolerance), expected[first + i]));
      }
    }
  }
}

TEST_P(Scores, OfAShortPromptIgnoreALongNeighbour) {
  const auto scorer = Model(tiny_model(), GetParam().options).load_scorer();
  const std::vector<ScoreRequest> batch = {
      {.prompt = {5, 6, 1}, .targets = {{7, 1}, {8}}},
      {.prompt = TokenIds(40, 9), .targets = {{3, 4, 5, 6, 1}}}};
  EXPECT_THAT(scorer->score(batch)[0], Pointwise(DoubleNear(GetParam().tolerance / 10),
                                                 scorer->score(std::span(batch).first(1))[0]));
}

FOR_EVERY_BACKEND(Scores);

TEST(CpuScores, AreTheSameToTheBitInAnyBatch) {
  const std::vector<ScoreRequest> requests = random_requests(20);
  for (const char* dtype : {"float32", "bfloat16", "int8"}) {
    const Model model(tiny_model(), {.device = "cpu", .dtype = dtype});
    const std::vector<Logprobs> together = model.load_scorer()->score(requests);
    const auto loaded_again = model.load_scorer();
    for (std::size_t i = 0; i < requests.size(); ++i) {
      EXPECT_EQ(loaded_again->score({&requests[i], 1})[0], together[i]) << dtype;
    }
  }
}

TEST(CpuScores, MatchTransformersWithEveryInstructionSet) {
  for_each_instruction_set([] {
    for (const Backend& backend : backends()) expect_transformers_scores(tiny_model(), backend);
  });
}

}  // namespace
}  // namespace kgprobe
