#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/lists.h"
#include "stats/summary.h"

namespace kgprobe {
namespace {

std::vector<double> average_ranks(std::span<const double> values) {
  return mapped(values, [&](double value) {
    const auto below = std::ranges::count_if(values, [&](double other) { return other < value; });
    return static_cast<double>((2 * below) + std::ranges::count(values, value) + 1) / 2;
  });
}

bool is_constant(std::span<const double> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

}  // namespace

double pearson(std::span<const double> one, std::span<const double> other) {
  if (is_constant(one) || is_constant(other)) return NAN;
  const double one_mean = mean(one);
  const double other_mean = mean(other);
  double products = 0;
  for (std::size_t i = 0; i < one.size(); ++i)
    products += (one[i] - one_mean) * (other[i] - other_mean);
  const double covariance = products / static_cast<double>(one.size() - 1);
  return std::clamp(covariance / standard_deviation(one) / standard_deviation(other), -1.0, 1.0);
}

double spearman(std::span<const double> one, std::span<const double> other) {
  return pearson(average_ranks(one), average_ranks(other));
}

// For whole degrees of freedom, the t distribution is a finite series in the angle whose sine is
// the correlation.
double correlation_p_value(double correlation, std::size_t pairs) {
  if (std::isnan(correlation) || pairs < 3) return NAN;
  const std::size_t degrees = pairs - 2;
  const bool is_odd = degrees % 2 == 1;
  const double sine = std::abs(correlation);
  const double squared_cosine = 1 - (sine * sine);
  double series = 0;
  double term = is_odd ? std::sqrt(squared_cosine) : 1;
  for (std::size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    series += term;
    term *= squared_cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  const double within =
      is_odd ? 2 / std::numbers::pi * (std::asin(sine) + (sine * series)) : sine * series;
  return std::max(1 - within, 0.0);
}

}  // namespace kgprobe
