#include "stats/logistic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kgprobe {
namespace {

using Vector = std::vector<double>;

// Solves for a positive definite matrix, of which it reads the lower triangle, by Cholesky's
// method.
Vector solve(std::vector<Vector> matrix, Vector right) {
  const std::size_t size = right.size();
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      for (std::size_t k = 0; k < j; ++k) matrix[i][j] -= matrix[i][k] * matrix[j][k];
      matrix[i][j] = i == j ? std::sqrt(matrix[i][i]) : matrix[i][j] / matrix[j][j];
    }
    for (std::size_t k = 0; k < i; ++k) right[i] -= matrix[i][k] * right[k];
    right[i] /= matrix[i][i];
  }
  for (std::size_t i = size; i-- > 0;) {
    for (std::size_t k = i + 1; k < size; ++k) right[i] -= matrix[k][i] * right[k];
    right[i] /= matrix[i][i];
  }
  return right;
}

double objective(const LogisticModel& model, std::span<const LabelledRow> rows,
                 double inverse_strength) {
  double loss = 0;
  for (const LabelledRow& row : rows) {
    const double against = row.label ? -model.log_odds(row.values) : model.log_odds(row.values);
    loss += row.weight * (std::max(against, 0.0) + std::log1p(std::exp(-std::abs(against))));
  }
  const Vector& own = model.coefficients;
  return (inverse_strength * loss) +
         (std::inner_product(own.begin(), own.end(), own.begin(), 0.0) / 2);
}

// With the intercept's part last.
Vector newton_step(const LogisticModel& model, std::span<const LabelledRow> rows,
                   double inverse_strength) {
  const std::size_t width = model.coefficients.size();
  Vector gradient = model.coefficients;
  gradient.push_back(0);
  std::vector<Vector> hessian(width + 1, Vector(width + 1));
  for (std::size_t i = 0; i <= width; ++i) hessian[i][i] = i < width ? 1 : 1e-12;
  Vector values(width + 1, 1);
  for (const LabelledRow& row : rows) {
    std::ranges::copy(row.values, values.begin());
    const double probability = 1 / (1 + std::exp(-model.log_odds(row.values)));
    const double scale = inverse_strength * row.weight;
    for (std::size_t i = 0; i <= width; ++i) {
      gradient[i] += scale * (probability - (row.label ? 1 : 0)) * values[i];
      const double curve = scale * probability * (1 - probability) * values[i];
      for (std::size_t j = 0; j <= i; ++j) hessian[i][j] += curve * values[j];
    }
  }
  return solve(std::move(hessian), std::move(gradient));
}

}  // namespace

double LogisticModel::log_odds(std::span<const double> values) const {
  return std::inner_product(values.begin(), values.end(), coefficients.begin(), intercept);
}

LogisticModel fit_logistic(std::span<const LabelledRow> rows, double inverse_strength) {
  constexpr int kMaxSteps = 200;
  LogisticModel model{.coefficients = Vector(rows.front().values.size())};
  double loss = objective(model, rows, inverse_strength);
  Vector step = newton_step(model, rows, inverse_strength);
  for (int tried = 0; tried < kMaxSteps; ++tried) {
    LogisticModel moved = model;
    std::ranges::transform(moved.coefficients, step, moved.coefficients.begin(), std::minus());
    moved.intercept -= step.back();
    if (std::ranges::all_of(step, [](double part) { return std::abs(part) < 1e-6; })) return moved;
    // A full step can overshoot while the fit is still far off.
    if (const double lower = objective(moved, rows, inverse_strength); lower <= loss) {
      model = std::move(moved);
      loss = lower;
      step = newton_step(model, rows, inverse_strength);
    } else {
      for (double& part : step) part /= 2;
    }
  }
  return model;
}

}  // namespace kgprobe
