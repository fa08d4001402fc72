#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "studies/kscope/status.h"

namespace kgprobe {
namespace {

constexpr std::array kRules = {Rule::kStepdown, Rule::kSlides, Rule::kReleased};

// Tries every ending, with no short cut. The last "option" is an invalid response.
bool every_ending_gives(Status status, Tally& tally, std::size_t option, std::size_t remaining,
                        StatusTest& test) {
  if (option > tally.counts.size()) return test.run(tally).status == status;
  std::size_t& count = option == tally.counts.size() ? tally.invalid : tally.counts[option];
  bool holds = true;
  for (std::size_t added = 0; holds && added <= remaining; ++added) {
    count += added;
    holds = every_ending_gives(status, tally, option + 1, remaining - added, test);
    count -= added;
  }
  return holds;
}

// Responses from a random distribution, which is often lopsided. A last "option" is invalid.
std::vector<std::size_t> random_responses(std::size_t options, std::size_t count, Random& random) {
  std::vector<std::size_t> urn = {random.below(options + 1)};
  for (std::size_t option = 0; option <= options; ++option)
    urn.insert(urn.end(), random.below(2) * random.below(12), option);
  std::vector<std::size_t> responses(count);
  std::ranges::generate(responses, [&] { return urn[random.below(urn.size())]; });
  return responses;
}

void add(Tally& tally, std::span<const std::size_t> responses) {
  for (const std::size_t response : responses)
    ++(response == tally.counts.size() ? tally.invalid : tally.counts[response]);
}

TEST(EarlyStop, SettlesExactlyWhenBruteForceFindsNoOtherEnding) {
  Random random(1);
  for (const Rule rule : kRules) {
    EarlyStop stop({rule});
    StatusTest test({rule});
    std::size_t settled = 0;
    for (int trial = 0; trial < 1500; ++trial) {
      const std::size_t options = 2 + random.below(4);
      Tally tally{.counts = Counts(options), .right = {random.below(options)}};
      add(tally, random_responses(options, 5 + random.below(50), random));
      const std::size_t remaining = random.below(7);
      const bool expected = every_ending_gives(test.run(tally).status, tally, 0, remaining, test);
      ASSERT_EQ(stop.is_settled(tally, remaining), expected)
          << testing::PrintToString(tally.counts) << remaining;
      settled += expected ? 1 : 0;
    }
    EXPECT_GT(settled, 300);
    EXPECT_LT(settled, 1400);
  }
}

TEST(EarlyStop, NeverChangesAStatusAndSavesResponses) {
  constexpr std::size_t kResponses = 100;
  constexpr std::size_t kTrials = 150;
  Random random(2);
  for (const Rule rule : kRules) {
    EarlyStop stop({rule});
    StatusTest test({rule});
    std::size_t saved = 0;
    for (std::size_t trial = 0; trial < kTrials; ++trial) {
      const std::size_t options = 2 + random.below(4);
      const std::vector<std::size_t> responses = random_responses(options, kResponses, random);
      Tally tally{.counts = Counts(options), .right = {random.below(options)}};
      std::span<const std::size_t> rest = responses;
      while (!stop.is_settled(tally, rest.size())) {
        const std::size_t draws = stop.next_draws(tally, rest.size());
        add(tally, rest.first(draws));
        rest = rest.subspan(draws);
      }
      const Status early = test.run(tally).status;
      add(tally, rest);
      ASSERT_EQ(early, test.run(tally).status) << testing::PrintToString(tally.counts);
      saved += rest.size();
    }
    EXPECT_GT(saved, kTrials * 10);
  }
}

}  // namespace
}  // namespace kgprobe
