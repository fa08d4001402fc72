#include "kgprobe/acceptance/statement_sampler.h"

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
  EXPECT_EQ(drawn.estimate().standard_error, 0);
}

TEST(Sampling, OfAgreeingStatementsStopsAtTheMinimumButKeepsNoiseWhole) {
  const Drawn drawn({"noise@20", "gold"}, {.tolerance = 0.01, .min_statements = 5},
                    [](int) { return 0.9; });
  EXPECT_EQ(drawn.count(0), 20);
  EXPECT_EQ(drawn.count(1), 5);
  EXPECT_EQ(drawn.prompts, 25);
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
    const Drawn drawn({"gold+noise@5"}, {.seed = seed, .tolerance = 0.02}, rising);
    const MeanEstimate estimate = drawn.estimate();
    ASSERT_LT(estimate.standard_error, 0.02);
    ASSERT_LT(drawn.prompts, 90);
    covered += std::abs(estimate.mean[0] - exact) <= 2 * estimate.standard_error ? 1 : 0;
    bias += (estimate.mean[0] - exact) / kSeeds;
  }
  EXPECT_GT(covered, 0.86 * kSeeds);  // What Student's t gives for the minimum of four draws.
  EXPECT_NEAR(bias, 0, 0.004);
}

}  // namespace
}  // namespace kgprobe
