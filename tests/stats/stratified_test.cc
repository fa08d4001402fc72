#include "stats/stratified.h"

#include <bit>
#include <numeric>

#include "support/support.h"

namespace kgprobe {
namespace {

std::vector<Stratum> every_sample(std::span<const double> population, int size) {
  std::vector<Stratum> samples;
  for (unsigned members = 0; members < 1U << population.size(); ++members) {
    if (std::popcount(members) != size) continue;
    Stratum& stratum = samples.emplace_back(Stratum{.sample = {}, .size = population.size()});
    for (std::size_t i = 0; i < population.size(); ++i) {
      if (((members >> i) & 1U) != 0) stratum.sample.push_back(population.subspan(i, 1));
    }
  }
  return samples;
}

TEST(StratifiedMean, IsUnbiasedOverEverySample) {
  const std::vector<double> gold = {0.9, 0.95, 0.2, 0.7, 0.99};
  const std::vector<double> noise = {0.1, 0.3, 0.15, 0.6, 0.05, 0.2, 0.25};
  const double truth =
      std::reduce(gold.begin(), gold.end(), std::reduce(noise.begin(), noise.end())) / 12;
  double bias = 0;
  double squared_errors = 0;
  for (const Stratum& one : every_sample(gold, 3)) {
    for (const Stratum& other : every_sample(noise, 2)) {
      const MeanEstimate estimate = estimate_mean(std::array{one, other}, 1);
      bias += estimate.mean[0] - truth;
      squared_errors += std::pow(estimate.mean[0] - truth, 2);
    }
  }
  EXPECT_NEAR(bias, 0, 1e-12);
  EXPECT_GT(squared_errors, 1);
}

TEST(StratifiedMean, BoundsItsErrorInEveryPopulationOfTwoModes) {
  constexpr int kSize = 12;
  for (int odd = 0; odd <= kSize / 2; ++odd) {
    std::vector<double> population(kSize, 0.99);
    std::fill_n(population.begin(), odd, 0.01);
    const double truth = std::reduce(population.begin(), population.end()) / kSize;
    for (int drawn = 2; drawn < kSize; ++drawn) {
      const std::vector<Stratum> samples = every_sample(population, drawn);
      const auto covering = std::ranges::count_if(samples, [&](const Stratum& sample) {
        const MeanEstimate estimate = estimate_mean({&sample, 1}, 1);
        return std::abs(estimate.mean[0] - truth) <= estimate.error_bound;
      });
      EXPECT_GE(100 * covering, 93 * std::ssize(samples)) << odd << " odd, " << drawn << " drawn";
    }
  }
}

TEST(StratifiedMean, AllowsForTheOneValueThatIsLeft) {
  // Three of 19 were 0, and the twentieth is too.
  EXPECT_GE(sampling_bound(16.0 / 19, 48.0 / 361, 19, 20) + 1e-12, (16.0 / 19) - (16.0 / 20));
}

TEST(StratifiedMean, NamesTheStratumBehindItsLargestError) {
  const std::vector<std::vector<double>> items = {{0, 0}, {0.1, 0}, {0, 1}};
  const MeanEstimate estimate = estimate_mean(
      std::array<Stratum, 3>{{{{items[0], items[1]}, 3}, {{items[0], items[2]}, 40}, {}}}, 2);
  EXPECT_EQ(estimate.noisiest_stratum, 1);
}

}  // namespace
}  // namespace kgprobe
