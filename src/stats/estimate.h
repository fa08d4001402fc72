#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "stats/intervals.h"

namespace kgprobe {

/// A statistic with its interval. Its values in a Resampler's resamples show how it moves with
/// others from that Resampler, so their difference is a paired one.
struct Estimate {
  double value = NAN;
  std::vector<double> replicates{};  ///< NaN where a resample has no data.
  std::size_t items = SIZE_MAX;      ///< The fewest that any of its terms rests on.
  Scale scale{};
  std::optional<Spread> spread{};  ///< Of a mean, or a sum of means.
  /// The interval of anything else; empty for a constant.
  std::function<Interval(double alpha)> limits{};

  bool is_constant() const { return !spread && !limits; }
  /// Within its scale, to six decimals. NaN for a constant, or if an end would be infinite.
  Interval interval(double alpha = kAlpha) const;
  /// Whether its data are too few to rule out any value.
  bool is_unbounded() const;
};

Estimate operator+(const Estimate& left, const Estimate& right);
Estimate operator-(const Estimate& left, const Estimate& right);
Estimate magnitude(const Estimate& estimate);
/// The standard deviation of the `count` ones and zeros that a share is the mean of.
Estimate deviation_of_share(const Estimate& share, std::size_t count);
/// For a statistic with no interval of its own: Student's, with the replicates' deviation.
Estimate from_replicates(double value, std::vector<double> replicates, std::size_t items);
/// The same for the statistic's absolute value.
Estimate magnitude_from_replicates(double value, std::vector<double> replicates, std::size_t items);

}  // namespace kgprobe
