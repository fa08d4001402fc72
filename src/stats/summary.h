#pragma once

#include <span>
#include <vector>

// A summary of too few values is NaN.
namespace kgprobe {

/// Interpolates linearly between order statistics, as numpy does by default.
double quantile(std::vector<double> values, double probability);
double mean(std::span<const double> values);
/// Divides by n - 1.
double standard_deviation(std::span<const double> values);

}  // namespace kgprobe
