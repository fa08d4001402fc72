#include "stats/intervals.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

#include "stats/summary.h"

namespace kgprobe {
namespace {

// Of a function that falls from above `level` at 0 to below it at `most`.
template <typename Function>
double crossing(Function function, double level, double most) {
  constexpr int kHalvings = 44;
  double least = 0;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = std::midpoint(least, most);
    (function(middle) > level ? least : most) = middle;
  }
  return most;
}

// Wilson's limit is too bold for the rarest counts, which get Poisson's, and where all agree.
double lowest_share(double share, double size, double alpha) {
  constexpr double kRare = 3.5;
  const double count = share * size;
  if (share <= 0) return 0;
  const double wilson =
      share - score_margin({share * (1 - share) / size, size}, share, normal_critical_value(alpha));
  if (share >= 1) return std::min(wilson, std::pow(alpha / 2, 1 / size));
  if (count > kRare) return wilson;
  return std::min(wilson, std::pow(alpha * std::tgamma(count + 1), 1 / count) / size);
}

// A few values may all come from one mode, so the scale's end is in reach. Many show their tail.
double reach_of(double room, const Spread& spread, double skewness) {
  constexpr double kFewValues = 10;
  const double deviation = std::sqrt(spread.variance * spread.size);
  return std::min(
      room, std::max(deviation * (1 + std::max(skewness, 0.0)), room * kFewValues / spread.size));
}

// Tango's score limit for a change in a share, with the pairs that differ taken from its variance.
double highest_change(double change, const Spread& spread, double alpha) {
  const double differing =
      std::clamp((spread.variance * spread.size) + (change * change), std::abs(change), 1.0);
  const double down = (differing - change) / 2;
  const auto evidence_for = [&](double margin) {
    const double tested = change + margin;
    const double linear = ((2 - change) * tested) - differing;
    const double likeliest_down =
        (std::sqrt(std::max((linear * linear) + (8 * down * tested * (1 - tested)), 0.0)) -
         linear) /
        4;
    const double variance = ((2 * likeliest_down) + (tested * (1 - tested))) / spread.size;
    return -margin / std::sqrt(std::max(variance, 1e-300));
  };
  return change + crossing(evidence_for, -normal_critical_value(alpha), 1 - change);
}

// Student's, widened towards the tail as if the variance grew with the mean there.
double unbounded_margin(const Spread& spread, double skewness, double alpha) {
  const auto size = static_cast<std::size_t>(std::lround(spread.size));
  if (size < 2) return HUGE_VAL;
  const double critical = student_critical_value(alpha, size - 1);
  const double shift =
      critical * critical * (2 + std::max(2 * skewness, 0.0)) / (2 * std::sqrt(spread.size));
  return std::sqrt(spread.variance) * (shift + std::hypot(shift, critical));
}

// The greatest count that a binomial falls short of with a chance of `tail` at most.
std::size_t binomial_floor(std::size_t trials, double probability, double tail) {
  const auto size = static_cast<double>(trials);
  const double span = 10 + (7 * std::sqrt(size * probability * (1 - probability)));
  const auto first = static_cast<std::size_t>(std::max((size * probability) - span, 0.0));
  const auto last = static_cast<std::size_t>(std::min((size * probability) + span, size));
  std::vector<double> below = {1};
  double weight = 1;
  for (std::size_t count = first; count < last; ++count) {
    weight *= static_cast<double>(trials - count) / static_cast<double>(count + 1) * probability /
              (1 - probability);
    below.push_back(below.back() + weight);
  }
  return first + (std::ranges::upper_bound(below, tail * below.back()) - below.begin());
}

}  // namespace

double normal_critical_value(double alpha) {
  return crossing([](double z) { return std::erfc(z / std::numbers::sqrt2); }, alpha, 10);
}

double student_critical_value(double alpha, std::size_t degrees) {
  constexpr std::size_t kNearlyNormal = 200;
  const auto size = static_cast<double>(degrees);
  if (degrees > kNearlyNormal) {
    const double z = normal_critical_value(alpha);
    return z + (((z * z * z) + z) / (4 * size));
  }
  const double correlation =
      crossing([&](double one) { return correlation_p_value(one, degrees + 2); }, alpha, 1);
  return correlation * std::sqrt(size / (1 - (correlation * correlation)));
}

// Moving weight to those values shifts the mean, and changes the variance that tests the shift.
double score_margin(const Spread& spread, double reach, double critical_value) {
  if (reach <= 0) return 0;
  const double squared = critical_value * critical_value;
  const double quadratic = 1 + (squared / spread.size);
  const double linear = squared * ((reach / spread.size) - (spread.variance / reach));
  return (linear + std::sqrt((linear * linear) + (4 * quadratic * squared * spread.variance))) /
         (2 * quadratic);
}

Interval mean_interval(double mean, const Spread& spread, const Scale& scale, double alpha) {
  if (scale.is_share()) {
    return {scale.low + lowest_share(mean - scale.low, spread.size, alpha),
            scale.high - lowest_share(scale.high - mean, spread.size, alpha)};
  }
  if (scale.is_discrete && scale.low == -1 && scale.high == 1)
    return {-highest_change(-mean, spread, alpha), highest_change(mean, spread, alpha)};
  const auto margin = [&](double room, double skewness) {
    if (std::isinf(scale.high - scale.low)) return unbounded_margin(spread, skewness, alpha);
    return score_margin(spread, scale.is_discrete ? room : reach_of(room, spread, skewness),
                        normal_critical_value(alpha));
  };
  return {mean - margin(mean - scale.low, -spread.skewness),
          mean + margin(scale.high - mean, spread.skewness)};
}

Interval quantile_interval(std::span<const double> sorted, double probability, double size,
                           double alpha) {
  const auto trials = static_cast<std::size_t>(std::lround(size));
  const auto place = [&](std::size_t rank) { return (rank - 1) * sorted.size() / trials; };
  const std::size_t from_bottom = binomial_floor(trials, probability, alpha / 2);
  const std::size_t from_top = binomial_floor(trials, 1 - probability, alpha / 2);
  return {from_bottom == 0 ? -HUGE_VAL : sorted[place(from_bottom)],
          from_top == 0 ? HUGE_VAL : sorted[sorted.size() - 1 - place(from_top)]};
}

}  // namespace kgprobe
