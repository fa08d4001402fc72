#pragma once

#include <span>
#include <vector>

namespace kgprobe {

/// The weights, in the columns' own units, that minimise half the mean squared error plus `penalty`
/// times the sum of the standardised weights' sizes. There is an intercept, and a constant column
/// gets 0. This is scikit-learn's Lasso after its StandardScaler.
std::vector<double> fit_lasso(std::vector<std::vector<double>> columns,
                              std::span<const double> outcomes, double penalty);

}  // namespace kgprobe
