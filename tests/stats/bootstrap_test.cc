#include "stats/bootstrap.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "stats/summary.h"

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
  const Estimate means = resampler.mean(observations, kAnyNumber);
  const std::array<double, 4> shares = {0.05, 0.25, 0.5, 0.95};
  const std::vector<Estimate> quantiles = resampler.quantiles(observations, kAnyNumber, shares);
  EXPECT_EQ(means.items, 110);
  for (std::size_t i = 0; i < resampler.resamples(); ++i) {
    const std::vector<double> values = written_out(resampler, i, observations);
    EXPECT_NEAR(means.replicates[i], mean(values), 1e-5);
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

Estimate share_of(std::size_t ones, std::size_t size, std::size_t copies = 1) {
  std::vector<Observation> observations;
  for (std::size_t i = 0; i < size; ++i)
    observations.insert(observations.end(), copies, {i, i < ones ? 1.0 : 0.0});
  return Resampler(size, 1000, 0).mean(observations, kShare);
}

// Newcombe's examples, in Statistics in Medicine 17 (1998), 857.
TEST(Intervals, OfAShareAreWilsons) {
  EXPECT_NEAR(share_of(81, 263).interval().low, 0.2553, 1e-4);
  EXPECT_NEAR(share_of(81, 263).interval().high, 0.3662, 1e-4);
  EXPECT_NEAR(share_of(15, 148).interval().low, 0.0624, 1e-4);
  EXPECT_NEAR(share_of(15, 148).interval().high, 0.1605, 1e-4);
}

TEST(Intervals, AreClopperAndPearsonsWhereAllAgree) {
  EXPECT_NEAR(share_of(10, 10).interval().low, 0.6915, 1e-4);
  EXPECT_EQ(share_of(10, 10).interval().high, 1);
  EXPECT_NEAR(share_of(0, 20).interval().high, 0.1684, 1e-4);
}

TEST(Intervals, CountCopiesWithinAnItemOnce) {
  EXPECT_EQ(share_of(12, 40, 4).interval().low, share_of(12, 40).interval().low);
}

TEST(Intervals, OfADifferenceHaveAWidthThoughNoPairDiffers) {
  // Tango's limits, z² / (n + z²).
  const Interval interval = (share_of(25, 50) - share_of(25, 50)).interval();
  EXPECT_NEAR(interval.high, 0.0713, 1e-4);
  EXPECT_NEAR(interval.low, -0.0713, 1e-4);
}

TEST(Intervals, OfAMedianAreItsOrderStatistics) {
  const auto median_of = [](std::size_t size) {
    std::vector<Observation> ranks(size);
    for (std::size_t i = 0; i < size; ++i) ranks[i] = {i, static_cast<double>(i + 1)};
    return Resampler(size, 10, 0).quantiles(ranks, kAnyNumber, std::array{0.5}).front();
  };
  // From the sign test's table.
  for (const auto& [size, rank] : {std::pair{6, 1}, {10, 2}, {20, 6}, {100, 40}, {1000, 469}}) {
    EXPECT_EQ(median_of(size).interval().low, rank);
    EXPECT_EQ(median_of(size).interval().high, size + 1 - rank);
  }
  EXPECT_TRUE(median_of(5).is_unbounded());
  EXPECT_TRUE(std::isnan(median_of(0).value));
}

TEST(Intervals, HaveTheTablesCriticalValues) {
  EXPECT_NEAR(normal_critical_value(0.001), 3.2905, 1e-4);
  EXPECT_NEAR(student_critical_value(0.05, 1), 12.706, 1e-3);
  EXPECT_NEAR(student_critical_value(0.01, 10), 3.169, 1e-3);
  EXPECT_NEAR(student_critical_value(0.05, 500), 1.965, 1e-3);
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
