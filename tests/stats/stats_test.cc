#include <array>
#include <cmath>

#include "stats/summary.h"
#include "support/support.h"

namespace kgprobe {
namespace {

TEST(Summaries, QuantilesInterpolateLinearly) {
  EXPECT_DOUBLE_EQ(quantile({10, 1, 4, 2}, 0.25), 1.75);
  EXPECT_DOUBLE_EQ(quantile({10, 1, 4, 2}, 0.75), 5.5);
  EXPECT_DOUBLE_EQ(quantile({3}, 0.5), 3);
  EXPECT_TRUE(std::isnan(quantile({}, 0.5)));
}

TEST(Summaries, DeviationDividesByOneLessThanTheCount) {
  EXPECT_DOUBLE_EQ(standard_deviation(std::array{1.0, 3.0, 5.0}), 2);
  EXPECT_TRUE(std::isnan(standard_deviation(std::array{1.0})));
}

TEST(Distributions, SoftmaxSurvivesVeryLowScores) {
  EXPECT_THAT(softmax(std::array{-2000.0, -2000 + std::log(3)}),
              Pointwise(DoubleNear(1e-12), {0.25, 0.75}));
}

TEST(Distributions, TiesGoToTheEarlierChoice) {
  EXPECT_THAT(rank_descending(std::array{0.1, 0.4, 0.1, 0.4}), ElementsAre(1, 3, 0, 2));
  EXPECT_EQ(argmax(std::array{0.2, 0.4, 0.4}), 1);
}

}  // namespace
}  // namespace kgprobe
