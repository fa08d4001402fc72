#pragma once

#include <cstddef>
#include <span>
#include <vector>

// A summary of too few values is NaN.
namespace kgprobe {

/// Interpolates linearly between order statistics, as numpy does by default.
double quantile(std::vector<double> values, double probability);
double mean(std::span<const double> values);
/// Divides by n - 1.
double standard_deviation(std::span<const double> values);

// A correlation with a constant is NaN.
double pearson(std::span<const double> one, std::span<const double> other);
/// Ties share their average rank.
double spearman(std::span<const double> one, std::span<const double> other);
/// Two-sided, by Student's t with `pairs` - 2 degrees of freedom.
double correlation_p_value(double correlation, std::size_t pairs);

std::vector<double> softmax(std::span<const double> scores);

/// Indices from the largest value down. Of equal values the earlier comes first.
std::vector<std::size_t> rank_descending(std::span<const double> values);

/// The index of the largest value; the earliest, if several are equal.
std::size_t argmax(std::span<const double> values);

}  // namespace kgprobe
