#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "stats/estimate.h"

namespace kgprobe {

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

  /// The observations of one item are a cluster, and count for less the more alike they are.
  Estimate mean(std::span<const Observation> observations, const Scale& scale) const;
  std::vector<Estimate> quantiles(std::vector<Observation> observations, const Scale& scale,
                                  std::span<const double> probabilities) const;

 private:
  std::vector<double> resampled_means(std::span<const Observation> observations,
                                      double centre) const;

  std::size_t items_;
  std::size_t resamples_;
  std::vector<std::uint8_t> times_drawn_;
};

/// A fold from 0 to `folds` - 1 for each item, at random, in sizes that differ by one at most.
std::vector<std::size_t> assign_folds(std::size_t items, std::size_t folds, std::uint64_t seed);

}  // namespace kgprobe
