#pragma once

#include <cstddef>
#include <span>

// A correlation with a constant is NaN.
namespace kgprobe {

double pearson(std::span<const double> one, std::span<const double> other);
/// Ties share their average rank.
double spearman(std::span<const double> one, std::span<const double> other);
/// Two-sided, by Student's t with `pairs` - 2 degrees of freedom.
double correlation_p_value(double correlation, std::size_t pairs);

}  // namespace kgprobe
