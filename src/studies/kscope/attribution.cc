#include "studies/kscope/attribution.h"

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/random.h"
#include "stats/exact_tests.h"

namespace kgprobe {
namespace {

using Rows = std::vector<LabelledRow>;

constexpr std::size_t kRegressionFolds = 5;
constexpr std::size_t kResamples = 200;
// Fixed, so that the same records always give the same report.
constexpr std::uint64_t kSeed = 42;

struct Weighting {
  std::string_view name;
  double failure = 1;  // 0 makes the classes weigh the same in all.
};

constexpr std::array kInverseStrengths = {0.01, 0.1, 1.0, 10.0};
constexpr auto kWeightings = std::to_array<Weighting>(
    {{"none"}, {"balanced", 0}, {"failures x2", 2}, {"failures x5", 5}, {"failures x10", 10}});

std::size_t successes_in(const Rows& rows) {
  return std::ranges::count(rows, true, &LabelledRow::label);
}

// A fifth of each class is for testing, and the rest is dealt out to the folds.
std::vector<std::optional<std::size_t>> split_by_class(const std::vector<Trial>& trials,
                                                       Random& random) {
  std::vector<std::optional<std::size_t>> folds(trials.size());
  std::size_t dealt = 0;
  for (const bool label : {false, true}) {
    std::vector<std::size_t> members;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (trials[i].is_success == label) members.push_back(i);
    }
    random.shuffle(members);
    for (std::size_t i = (members.size() + 2) / 5; i < members.size(); ++i)
      folds[members[i]] = dealt++ % kRegressionFolds;
  }
  return folds;
}

std::vector<double> column_means(const Rows& rows) {
  std::vector<double> means(rows.front().values.size());
  for (const LabelledRow& row : rows)
    std::ranges::transform(means, row.values, means.begin(), std::plus());
  for (double& sum : means) sum /= static_cast<double>(rows.size());
  return means;
}

// `training` looks at the trials' own values, and so changes with them.
void standardise(std::vector<Trial>& trials, const Rows& training) {
  const std::vector<double> means = column_means(training);
  for (std::size_t column = 0; column < means.size(); ++column) {
    double squares = 0;
    for (const LabelledRow& row : training)
      squares += std::pow(row.values[column] - means[column], 2);
    const double deviation = std::sqrt(squares / static_cast<double>(training.size()));
    const bool varies = deviation > 1e-12 * std::abs(means[column]);
    for (Trial& trial : trials) {
      trial.features[column] = varies ? (trial.features[column] - means[column]) / deviation : 0;
    }
  }
}

LogisticModel fit(Rows rows, double inverse_strength, const Weighting& weighting) {
  const auto size = static_cast<double>(rows.size());
  const auto successes = static_cast<double>(successes_in(rows));
  for (LabelledRow& row : rows) {
    if (weighting.failure == 0) {
      row.weight = size / (2 * (row.label ? successes : size - successes));
    } else if (!row.label) {
      row.weight = weighting.failure;
    }
  }
  return fit_logistic(rows, inverse_strength);
}

struct Predictions {
  std::size_t rows = 0;
  std::size_t successes = 0;
  std::size_t predicted = 0;  // To be successes.
  std::size_t hits = 0;       // Of those, the ones that are.

  Predictions(const LogisticModel& model, const Rows& tested)
      : rows(tested.size()), successes(successes_in(tested)) {
    for (const LabelledRow& row : tested) {
      if (model.log_odds(row.values) <= 0) continue;
      ++predicted;
      if (row.label) ++hits;
    }
  }

  double macro_f1() const {
    const auto half_f1 = [](std::size_t right, std::size_t sum) {
      return static_cast<double>(right) / static_cast<double>(sum);
    };
    return half_f1(hits, successes + predicted) +
           half_f1(rows + hits - successes - predicted, (2 * rows) - successes - predicted);
  }
};

// Each SHAP value is a coefficient times its feature's distance from the training mean. These keep
// the coefficient's sign, without which no interval could reach 0.
std::vector<double> signed_importances(const LogisticModel& model, const Rows& training,
                                       const Rows& test) {
  const std::vector<double> means = column_means(training);
  std::vector<double> importances(means.size());
  for (const LabelledRow& row : test) {
    for (std::size_t i = 0; i < means.size(); ++i) {
      importances[i] += model.coefficients[i] * std::abs(row.values[i] - means[i]) /
                        static_cast<double>(test.size());
    }
  }
  return importances;
}

Rows resampled(const Rows& rows, Random& random) {
  return mapped(rows, [&](const LabelledRow&) { return rows[random.below(rows.size())]; });
}

// The first of equally good settings wins.
const Weighting& cross_validate(const std::array<Rows, kRegressionFolds>& folds,
                                double& best_strength) {
  const Weighting* best = kWeightings.data();
  double best_score = -1;
  for (const double strength : kInverseStrengths) {
    for (const Weighting& weighting : kWeightings) {
      double score = 0;
      for (const Rows& held_out : folds) {
        Rows rest;
        for (const Rows& fold : folds)
          rest.insert(rest.end(), &fold == &held_out ? fold.end() : fold.begin(), fold.end());
        score += Predictions(fit(std::move(rest), strength, weighting), held_out).macro_f1();
      }
      if (score <= best_score + 1e-12) continue;
      best_score = score;
      best_strength = strength;
      best = &weighting;
    }
  }
  return *best;
}

}  // namespace

Attribution attribute(std::vector<Trial> trials) {
  Random random(kSeed);
  Attribution result{.folds = split_by_class(trials, random)};
  std::array<Rows, kRegressionFolds> folds;
  Rows training;
  Rows test;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const LabelledRow row{trials[i].features, trials[i].is_success};
    const std::optional<std::size_t> fold = result.folds[i];
    (fold ? training : test).push_back(row);
    if (fold) folds.at(*fold).push_back(row);
  }
  standardise(trials, training);

  const Weighting& weighting = cross_validate(folds, result.inverse_strength);
  result.class_weights = weighting.name;
  result.model = fit(training, result.inverse_strength, weighting);
  const Predictions predictions(result.model, test);
  result.test_f1 = predictions.macro_f1();
  const LogisticModel majority{std::vector<double>(result.model.coefficients.size()),
                               2 * successes_in(training) > training.size() ? 1.0 : -1.0};
  result.baseline_f1 = Predictions(majority, test).macro_f1();
  result.p_value = hypergeometric_upper_tail(predictions.hits, predictions.predicted,
                                             predictions.successes, predictions.rows);

  const std::vector<double> importances = signed_importances(result.model, training, test);
  std::vector<std::vector<double>> replicates(importances.size());
  for (std::size_t resample = 0; resample < kResamples; ++resample) {
    const Rows drawn = resampled(training, random);
    if (successes_in(drawn) % drawn.size() == 0) continue;
    const auto values = signed_importances(fit(drawn, result.inverse_strength, weighting), drawn,
                                           resampled(test, random));
    for (std::size_t i = 0; i < values.size(); ++i) replicates[i].push_back(values[i]);
  }
  for (std::size_t i = 0; i < importances.size(); ++i) {
    result.importances.push_back(
        magnitude_from_replicates(importances[i], std::move(replicates[i]), training.size()));
  }
  return result;
}

}  // namespace kgprobe
