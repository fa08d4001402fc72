#pragma once

#include <span>
#include <vector>

namespace kgprobe {

struct LabelledRow {
  std::span<const double> values;
  bool label = false;
  double weight = 1;
};

struct LogisticModel {
  std::vector<double> coefficients;
  double intercept = 0;

  double log_odds(std::span<const double> values) const;
};

/// Minimises `inverse_strength` times the weighted log loss, plus half the squared length of the
/// coefficients; the intercept goes free. Both labels must occur.
LogisticModel fit_logistic(std::span<const LabelledRow> rows, double inverse_strength);

}  // namespace kgprobe
