#include "coverage/fitted_truths.h"

#include <algorithm>

#include "stats/summary.h"

namespace kgprobe {
namespace {

std::vector<double> standard_scores(const Regression& population, std::size_t feature) {
  const std::string context = population.unit->main_context();
  std::vector<double> values;
  values.reserve(population.questions.size());
  for (const SampledQuestion* question : population.questions)
    values.push_back(question->in(context).features[feature]);
  const double centre = mean(values);
  const double deviation = standard_deviation(values);
  for (double& value : values) value = deviation > 0 ? (value - centre) / deviation : 0;
  return values;
}

double weight_of(bool is_success, std::string_view weighting, double success_rate) {
  if (weighting == "balanced") return 0.5 / (is_success ? success_rate : 1 - success_rate);
  if (is_success || weighting == "none") return 1;
  return std::stod(std::string(weighting.substr(weighting.find('x') + 1)));
}

}  // namespace

double true_mean(const Cases& population, const Measure& measure) {
  std::vector<double> values;
  for (const Case& one : population) {
    if (const double value = measure(one); !std::isnan(value)) values.push_back(value);
  }
  return mean(values);
}

double is_right_under(const PolicyRule& rule, const Case& one) {
  return Case::as_number(one.question->is_same(follow_rule(*one.question, rule).choice,
                                               one.question->answer.value_or(0)));
}

std::vector<double> true_importances(const Regression& population, const Regression& study) {
  const Attribution fit = study.fit.value_or(Attribution());
  const std::size_t size = population.questions.size();
  std::vector<std::vector<double>> values(size);
  std::vector<double> distances;
  for (const std::size_t feature : study.features) {
    double& distance = distances.emplace_back();
    for (std::size_t i = 0; const double value : standard_scores(population, feature)) {
      values[i++].push_back(value);
      distance += std::abs(value) / static_cast<double>(size);
    }
  }
  const std::string context = population.unit->main_context();
  const double success_rate = static_cast<double>(population.successes) / static_cast<double>(size);
  std::vector<LabelledRow> rows;
  for (std::size_t i = 0; i < size; ++i) {
    const bool is_success = population.questions[i]->succeeds(context) == 1;
    rows.push_back({values[i], is_success, weight_of(is_success, fit.class_weights, success_rate)});
  }
  const auto trained = std::ranges::count_if(fit.folds, &std::optional<std::size_t>::has_value);
  const LogisticModel model = fit_logistic(
      rows, fit.inverse_strength * static_cast<double>(trained) / static_cast<double>(size));
  for (std::size_t i = 0; i < distances.size(); ++i)
    distances[i] *= std::abs(model.coefficients[i]);
  return distances;
}

}  // namespace kgprobe
