#include "studies/acceptance/statement_sampler.h"

#include <map>

#include "support/support.h"

namespace kgprobe {
namespace {

using Chance = std::function<double(int number)>;

// One question with 60 gold statements, "0" to "59", and 400 of noise, "100" to "499".
class Drawn {
 public:
  Drawn(const std::vector<std::string>& conditions, const StatementSampling& sampling,
        const Chance& chance)
      : sampler_(plan(conditions, sampling), sampling) {
    for (auto round = sampler_.next_round(); !round.empty(); round = sampler_.next_round()) {
      for (const std::size_t index : round) {
        const double value = chance(std::stoi(sampler_.plan().statements[index].statement.text));
        sampler_.add(index, {value, 1 - value});
        ++prompts;
      }
    }
  }

  MeanEstimate estimate() const { return sampler_.estimate(sampler_.plan().conditions.back()); }
  std::size_t count(std::size_t condition) const {
    return sampler_.drawn(sampler_.plan().conditions.at(condition)).size();
  }

  std::size_t prompts = 0;

 private:
  static InterventionPlan plan(const std::vector<std::string>& conditions,
                               const StatementSampling& sampling) {
    Record record =
        record_of(R"({"id": "q", "choices": ["x", "y"], "answer": 0, "evidence": [[], []]})");
    for (int i = 0; i < 60; ++i) record.fields["evidence"][0].push_back(std::to_string(i));
    for (int i = 100; i < 500; ++i) record.fields["noise"].push_back(std::to_string(i));
    return Planner(ConditionList(conditions), sampling, nullptr, StatementStyle("phrases"))
        .plan(record, std::array<std::size_t, 2>{0, 1}, {});
  }

  StatementSampler sampler_;
};

// Both lists are sorted, so their first statements are no fair sample.
double rising(int number) { return number < 100 ? 0.4 + (number / 100.0) : (number - 100) / 600.0; }

TEST(Sampling, WithoutAToleranceTakesEverything) {
  const Drawn drawn({"gold+noise@5"}, {}, rising);
  EXPECT_EQ(drawn.prompts, 360);
  EXPECT_EQ(drawn.estimate().error_bound, 0);
}

TEST(Sampling, UnderALooseToleranceStopsAtTheMinimumButKeepsNoiseWhole) {
  const Drawn drawn({"noise@20", "gold"}, {.tolerance = 0.3, .min_statements = 5},
                    [](int) { return 0.9; });
  EXPECT_EQ(drawn.count(0), 20);
  EXPECT_EQ(drawn.count(1), 5);
  EXPECT_EQ(drawn.prompts, 25);
}

TEST(Sampling, IsNotMisledByAFewAgreeingStatements) {
  constexpr int kSeeds = 200;
  for (const double tolerance : {0.05, 0.15, 0.3}) {
    for (const int odd : {3, 6, 12, 24}) {
      int covered = 0;
      for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
        const MeanEstimate estimate =
            Drawn({"gold"}, {.seed = seed, .tolerance = tolerance, .min_statements = 3},
                  [&](int number) { return number < odd ? 0 : 1; })
                .estimate();
        covered += std::abs(estimate.mean[1] - (odd / 60.0)) <= estimate.error_bound ? 1 : 0;
      }
      EXPECT_GE(covered, 0.93 * kSeeds) << odd << " of 60 under " << tolerance;
    }
  }
}

TEST(Sampling, UnderATinyToleranceIsExact) {
  const Drawn drawn({"gold"}, {.tolerance = 1e-9}, rising);
  EXPECT_EQ(drawn.prompts, 60);
  EXPECT_NEAR(drawn.estimate().mean[0], 0.4 + 0.295, 1e-12);
}

TEST(Sampling, CoversTheExactMeanOfANoiseRatioWithFewPrompts) {
  double exact = 0;
  for (int i = 0; i < 60; ++i) exact += rising(i) / 360;
  for (int i = 100; i < 400; ++i) exact += rising(i) / 360;

  constexpr int kSeeds = 400;
  int covered = 0;
  double bias = 0;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const Drawn drawn({"gold+noise@5"}, {.seed = seed, .tolerance = 0.05}, rising);
    const MeanEstimate estimate = drawn.estimate();
    ASSERT_LT(estimate.standard_error(), 0.05);
    ASSERT_LT(drawn.prompts, 150);
    covered += std::abs(estimate.mean[0] - exact) <= estimate.error_bound ? 1 : 0;
    bias += (estimate.mean[0] - exact) / kSeeds;
  }
  EXPECT_GT(covered, 0.93 * kSeeds);
  EXPECT_NEAR(bias, 0, 0.004);
}

}  // namespace
}  // namespace kgprobe
