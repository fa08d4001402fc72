#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace kgprobe {

/// A random sample, drawn without replacement, from one part of a population of distributions.
struct Stratum {
  std::vector<std::span<const double>> sample;  ///< Two or more, unless it is the whole part.
  std::size_t size = 0;                         ///< Of the whole part.
};

struct MeanEstimate {
  std::vector<double> mean;
  /// With 95% confidence a component is no further from the population's, even if the statements
  /// that were not drawn are unlike those that were.
  double error_bound = 0;
  std::size_t noisiest_stratum = 0;  ///< The one that adds most to that bound.

  /// The one that a normal error with that bound would have.
  double standard_error() const { return error_bound / 1.96; }
};

/// The same bound for a mean of `drawn` of `size` values from 0 to 1. `variance` is theirs.
double sampling_bound(double mean, double variance, std::size_t drawn, std::size_t size);

/// The population's mean, from its strata's means weighted by their sizes. Some stratum is not
/// empty.
MeanEstimate estimate_mean(std::span<const Stratum> strata, std::size_t width);

}  // namespace kgprobe
