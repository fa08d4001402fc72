#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kgprobe {

struct Interval {
  double low = NAN;
  double high = NAN;
};

/// A statistic, and its value in each resample. Arithmetic on estimates from one Resampler goes
/// resample by resample, so their difference is a paired one.
struct Estimate {
  double value = NAN;
  std::vector<double> replicates{};  ///< NaN where a resample has no data; empty for a constant.
  std::size_t items = SIZE_MAX;      ///< The fewest that any of its terms rests on.

  /// The middle 95% of the replicates, to six decimals. NaN for a constant, or with fewer than two
  /// items.
  Interval interval() const;
};

Estimate operator+(const Estimate& left, const Estimate& right);
Estimate operator-(const Estimate& left, const Estimate& right);
Estimate operator*(const Estimate& left, const Estimate& right);
/// NaN where the divisor is 0.
Estimate operator/(const Estimate& left, const Estimate& right);
Estimate magnitude(const Estimate& estimate);

/// A value that belongs to one of the resampled items. An item may have none, or several.
struct Observation {
  std::size_t item = 0;
  double value = 0;
};

/// Fixed bootstrap resamples of some items, for any number of statistics. It takes a byte for each
/// item and resample.
class Resampler {
 public:
  Resampler(std::size_t items, std::size_t resamples, std::uint64_t seed);

  std::size_t resamples() const { return resamples_; }
  /// How often the item is in each resample.
  std::span<const std::uint8_t> times_drawn(std::size_t item) const {
    return std::span(times_drawn_).subspan(item * resamples_, resamples_);
  }

  /// Defined even with no observations, so it does not limit an estimate's `items`.
  Estimate total(std::span<const Observation> observations) const;
  Estimate mean(std::span<const Observation> observations) const;
  Estimate standard_deviation(std::span<const Observation> observations) const;
  std::vector<Estimate> quantiles(std::vector<Observation> observations,
                                  std::span<const double> probabilities) const;

 private:
  struct Sums {
    Estimate count;
    Estimate values;
  };

  Sums add_up(std::span<const Observation> observations) const;
  std::size_t items_in(std::span<const Observation> observations) const;

  std::size_t items_;
  std::size_t resamples_;
  std::vector<std::uint8_t> times_drawn_;
};

/// A fold from 0 to `folds` - 1 for each item, at random, in sizes that differ by one at most.
std::vector<std::size_t> assign_folds(std::size_t items, std::size_t folds, std::uint64_t seed);

}  // namespace kgprobe
