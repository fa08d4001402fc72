#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace kgprobe {

/// A random sample, drawn without replacement, from one part of a population of vectors.
struct Stratum {
  std::vector<std::span<const double>> sample;  ///< Two or more, unless it is the whole part.
  std::size_t size = 0;                         ///< Of the whole part.
};

struct MeanEstimate {
  std::vector<double> mean;
  /// The largest among the mean's components, with the finite-population correction.
  double standard_error = 0;
  std::size_t noisiest_stratum = 0;  ///< The one that adds most to that error.
};

/// The population's mean, from its strata's means weighted by their sizes. Some stratum is not
/// empty.
MeanEstimate estimate_mean(std::span<const Stratum> strata, std::size_t width);

}  // namespace kgprobe
