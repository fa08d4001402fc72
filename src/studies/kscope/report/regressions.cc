#include "studies/kscope/report/regressions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "stats/summary.h"

namespace kgprobe {
namespace {

constexpr double kHighCorrelation = 0.8;
constexpr double kSignificance = 0.05;

std::vector<Trial> gather_trials(Regression& regression) {
  const std::string context = regression.unit->main_context();
  std::vector<const SampledQuestion*> members;
  for (const SampledQuestion& question : regression.unit->questions) {
    if (question.starts_as(regression.start) && question.in(context).status)
      members.push_back(&question);
  }
  for (std::size_t feature = 0; feature < kFeatureNames.size(); ++feature) {
    const auto has_it = [&](const SampledQuestion* one) {
      return !std::isnan(one->in(context).features[feature]);
    };
    if (2 * std::ranges::count_if(members, has_it) > std::ssize(members))
      regression.features.push_back(feature);
  }
  std::vector<Trial> trials;
  for (const SampledQuestion* question : members) {
    Trial trial{.features = {}, .is_success = question->succeeds(context) == 1};
    for (const std::size_t feature : regression.features)
      trial.features.push_back(question->in(context).features[feature]);
    if (std::ranges::any_of(trial.features, [](double value) { return std::isnan(value); }))
      continue;
    trials.push_back(std::move(trial));
    regression.questions.push_back(question);
  }
  regression.incomplete = members.size() - trials.size();
  regression.successes = std::ranges::count(trials, true, &Trial::is_success);
  return trials;
}

std::string reason_not_to_fit(const Regression& regression) {
  const std::size_t failures = regression.questions.size() - regression.successes;
  if (regression.questions.size() < kLeastTrials)
    return fmt::format("fewer than {} questions", kLeastTrials);
  if (regression.features.empty()) return "no features";
  if (std::min(failures, regression.successes) == 0)
    return failures == 0 ? "one class: all succeed" : "one class: none succeeds";
  if (std::min(failures, regression.successes) >= kLeastInAClass) return "";
  return fmt::format("fewer than {} {}", kLeastInAClass,
                     failures < kLeastInAClass ? "failures" : "successes");
}

void find_doubles(Regression& regression, const std::vector<Trial>& trials) {
  std::vector<std::vector<double>> columns(regression.features.size());
  for (const Trial& trial : trials) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(trial.features[i]);
  }
  regression.doubles.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      if (i != j && std::abs(pearson(columns[i], columns[j])) > kHighCorrelation) {
        regression.doubles[i].emplace_back(kFeatureNames.at(regression.features[j]));
      }
    }
  }
}

void fit(Regression& regression, KeepModels keep) {
  std::vector<Trial> trials = gather_trials(regression);
  regression.left_out = reason_not_to_fit(regression);
  if (!regression.left_out.empty()) return;
  find_doubles(regression, trials);
  const Attribution& result = regression.fit.emplace(attribute(std::move(trials)));
  if (result.test_f1 <= result.baseline_f1) {
    regression.left_out = "no better than the majority class";
  } else if (keep == KeepModels::kSignificant && result.p_value >= kSignificance) {
    regression.left_out = "no better than chance";
  }
  const std::vector<double> importances = mapped(result.importances, &Estimate::value);
  regression.ranks.resize(importances.size());
  for (std::size_t rank = 0; const std::size_t index : rank_descending(importances))
    regression.ranks[index] = ++rank;
}

bool has_features(const SampledUnit& unit) {
  const std::string context = unit.main_context();
  return std::ranges::any_of(unit.questions, [&](const SampledQuestion& question) {
    return std::ranges::any_of(question.in(context).features,
                               [](double value) { return !std::isnan(value); });
  });
}

}  // namespace

bool Regression::has_on_top(std::size_t feature) const {
  const std::size_t place = std::ranges::find(features, feature) - features.begin();
  return fit && place < features.size() && ranks[place] <= kTopFeatures &&
         fit->importances[place].value > 0;
}

std::vector<Regression> fit_regressions(SampledUnits units, KeepModels keep) {
  std::vector<Regression> regressions;
  for (const SampledUnit& unit : units) {
    if (!unit.has(kNoContext) || !has_features(unit)) continue;
    for (const Status start : kStatuses)
      fit(regressions.emplace_back(Regression{&unit, start}), keep);
  }
  return regressions;
}

std::vector<double> top_shares(Regressions regressions, Status start,
                               std::span<const std::size_t> times) {
  std::vector<double> shares(kFeatureNames.size());
  double models = 0;
  for (std::size_t i = 0; i < regressions.size(); ++i) {
    if (regressions[i].start != start || !regressions[i].is_kept()) continue;
    const double weight = times.empty() ? 1 : static_cast<double>(times[i]);
    models += weight;
    for (std::size_t feature = 0; feature < shares.size(); ++feature)
      shares[feature] += regressions[i].has_on_top(feature) ? weight : 0;
  }
  for (double& share : shares) share = models == 0 ? NAN : share / models;
  return shares;
}

std::vector<RankAgreement> rank_agreements(Regressions regressions,
                                           std::span<const std::size_t> times) {
  std::vector<RankAgreement> pairs;
  for (const Status first : kStatuses) {
    for (const Status second : kStatuses) {
      if (first >= second) continue;
      const std::vector<double> one = top_shares(regressions, first, times);
      const std::vector<double> other = top_shares(regressions, second, times);
      pairs.push_back(
          {first, second, std::isnan(one.front() + other.front()) ? NAN : spearman(one, other)});
    }
  }
  return pairs;
}

}  // namespace kgprobe
