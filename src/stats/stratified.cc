#include "stats/stratified.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/intervals.h"
#include "stats/summary.h"

namespace kgprobe {

double sampling_bound(double mean, double variance, std::size_t drawn, std::size_t size) {
  // With 1.96, a few draws from a short list of two modes are covered only 86% of the time.
  constexpr double kCritical = 2.4;
  if (drawn >= size) return 0;
  const auto all = static_cast<double>(size);
  const double unseen = static_cast<double>(size - drawn) / all;
  const double worth = static_cast<double>(drawn) * (1 - (1 / all)) / unseen;
  const double reach = std::max(mean, 1 - mean);
  // Near the end of a small population, one odd value is missed too often to be ruled out.
  const double one_missed = reach / all;
  // A correction for continuity: a mean of two modes moves in steps, and is stopped at a good one.
  const double step = 1.5 * variance / worth;
  const double margin = score_margin({variance / worth, worth}, reach, kCritical) + step;
  return std::min(std::max(margin, one_missed), reach * unseen);
}

MeanEstimate estimate_mean(std::span<const Stratum> strata, std::size_t width) {
  double population = 0;
  for (const Stratum& stratum : strata) population += static_cast<double>(stratum.size);

  MeanEstimate estimate{.mean = std::vector<double>(width)};
  std::vector<double> values;
  std::vector<double> squares(strata.size());
  for (std::size_t component = 0; component < width; ++component) {
    for (std::size_t i = 0; i < strata.size(); ++i) {
      if (strata[i].size == 0) continue;
      values.clear();
      for (const auto& item : strata[i].sample) values.push_back(item[component]);
      const auto size = static_cast<double>(strata[i].size);
      const auto drawn = static_cast<double>(values.size());
      const double centre = mean(values);
      estimate.mean[component] += size / population * centre;
      if (values.size() == strata[i].size) continue;
      const double variance = std::pow(standard_deviation(values), 2) * (drawn - 1) / drawn;
      squares[i] = std::pow(
          size / population * sampling_bound(centre, variance, values.size(), strata[i].size), 2);
    }
    const double bound = std::sqrt(std::reduce(squares.begin(), squares.end()));
    if (bound > estimate.error_bound) {
      estimate.error_bound = bound;
      estimate.noisiest_stratum = argmax(squares);
    }
  }
  return estimate;
}

}  // namespace kgprobe
