#include "kgprobe/stats/bootstrap.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "kgprobe/stats/summary.h"

namespace kgprobe {
namespace {

std::vector<double> written_out(const Resampler& resampler, std::size_t resample,
                                std::span<const Observation> observations) {
  std::vector<double> values;
  for (const Observation& observation : observations) {
    values.insert(values.end(), resampler.times_drawn(observation.item)[resample],
                  observation.value);
  }
  return values;
}

TEST(Bootstrap, ReplicatesEqualTheStatisticsOfEachResampleWrittenOut) {
  const Resampler resampler(150, 70, 1);
  // Some items have two values and some none, and many values are tied.
  std::vector<Observation> observations;
  observations.reserve(170);
  for (std::size_t i = 0; i < 170; ++i)
    observations.push_back({i % 110, std::round(9 * std::sin(i))});
  const Estimate means = resampler.mean(observations);
  const Estimate spreads = resampler.standard_deviation(observations);
  const std::array<double, 4> shares = {0, 0.25, 0.5, 1};
  const std::vector<Estimate> quantiles = resampler.quantiles(observations, shares);
  EXPECT_EQ(means.items, 110);
  for (std::size_t i = 0; i < resampler.resamples(); ++i) {
    const std::vector<double> values = written_out(resampler, i, observations);
    EXPECT_NEAR(means.replicates[i], mean(values), 1e-5);
    EXPECT_NEAR(spreads.replicates[i], standard_deviation(values), 1e-5);
    for (std::size_t j = 0; j < shares.size(); ++j) {
      EXPECT_DOUBLE_EQ(quantiles[j].replicates[i], quantile(values, shares.at(j)));
    }
  }
}

TEST(Bootstrap, EachResampleDrawsAsManyItemsAsThereAre) {
  const Resampler resampler(33, 130, 0);
  std::vector<int> sizes(130);
  for (std::size_t item = 0; item < 33; ++item) {
    std::ranges::transform(sizes, resampler.times_drawn(item), sizes.begin(), std::plus());
  }
  EXPECT_THAT(sizes, testing::Each(33));
}

TEST(Bootstrap, ADifferenceOnTwoItemsCouldBeExactlyNothing) {
  const Resampler resampler(70, 1000, 0);
  for (std::size_t ones = 1; ones < 60; ++ones) {
    std::vector<Observation> fewer(70);
    for (std::size_t i = 0; i < fewer.size(); ++i) fewer[i] = {i, i < ones ? 1.0 : 0.0};
    std::vector<Observation> more = fewer;
    more[68].value = more[69].value = 1;
    // One resample in eight draws neither.
    EXPECT_EQ((resampler.mean(more) - resampler.mean(fewer)).interval().low, 0);
  }
}

TEST(Bootstrap, OneItemHasNoIntervalAndNoneHasNoValue) {
  const Resampler resampler(5, 100, 0);
  const Estimate lone = resampler.mean(std::array<Observation, 2>{{{3, 0.2}, {3, 0.4}}});
  EXPECT_DOUBLE_EQ(lone.value, 0.3);
  EXPECT_TRUE(std::isnan(lone.interval().low));
  EXPECT_TRUE(std::isnan(resampler.mean({}).value));
  EXPECT_TRUE(std::isnan(resampler.quantiles({}, std::array{0.5}).front().interval().high));
}

TEST(Folds, AreEvenAndFollowTheSeed) {
  const std::vector<std::size_t> folds = assign_folds(25, 10, 0);
  for (std::size_t fold = 0; fold < 10; ++fold)
    EXPECT_EQ(std::ranges::count(folds, fold), fold < 5 ? 3 : 2);
  EXPECT_EQ(folds, assign_folds(25, 10, 0));
  EXPECT_NE(folds, assign_folds(25, 10, 1));
}

}  // namespace
}  // namespace kgprobe
