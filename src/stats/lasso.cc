#include "stats/lasso.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/lists.h"
#include "stats/summary.h"

namespace kgprobe {
namespace {

double mean_product(std::span<const double> one, std::span<const double> other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0) /
         static_cast<double>(one.size());
}

// Returns the deviation that it had.
double standardise_column(std::vector<double>& column) {
  const double centre = mean(column);
  for (double& value : column) value -= centre;
  const double deviation = std::sqrt(mean_product(column, column));
  for (double& value : column) value = deviation > 0 ? value / deviation : 0;
  return deviation;
}

}  // namespace

// By coordinate descent.
std::vector<double> fit_lasso(std::vector<std::vector<double>> columns,
                              std::span<const double> outcomes, double penalty) {
  constexpr std::size_t kMaxSweeps = 100'000;
  constexpr double kSettled = 1e-11;
  const std::vector<double> deviations = mapped(columns, standardise_column);
  std::vector<double> residuals =
      mapped(outcomes, [centre = mean(outcomes)](double value) { return value - centre; });
  std::vector<double> weights(columns.size());
  double largest_step = 1;
  for (std::size_t sweep = 0; sweep < kMaxSweeps && largest_step > kSettled; ++sweep) {
    largest_step = 0;
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const double best = weights[j] + mean_product(columns[j], residuals);
      const double step = best - std::clamp(best, -penalty, penalty) - weights[j];
      weights[j] += step;
      for (std::size_t i = 0; i < residuals.size(); ++i) residuals[i] -= step * columns[j][i];
      largest_step = std::max(largest_step, std::abs(step));
    }
  }
  for (std::size_t j = 0; j < weights.size(); ++j)
    weights[j] = deviations[j] > 0 ? weights[j] / deviations[j] : 0;
  return weights;
}

}  // namespace kgprobe
