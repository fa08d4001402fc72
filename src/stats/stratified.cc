#include "kgprobe/stats/stratified.h"

#include <cmath>
#include <numeric>

#include "kgprobe/stats/distribution.h"
#include "kgprobe/stats/summary.h"

namespace kgprobe {

MeanEstimate estimate_mean(std::span<const Stratum> strata, std::size_t width) {
  double population = 0;
  for (const Stratum& stratum : strata) population += static_cast<double>(stratum.size);

  MeanEstimate estimate{.mean = std::vector<double>(width)};
  std::vector<double> values;
  std::vector<double> variances(strata.size());
  for (std::size_t component = 0; component < width; ++component) {
    for (std::size_t i = 0; i < strata.size(); ++i) {
      if (strata[i].size == 0) continue;
      values.clear();
      for (const auto& item : strata[i].sample) values.push_back(item[component]);
      const auto size = static_cast<double>(strata[i].size);
      const auto drawn = static_cast<double>(values.size());
      estimate.mean[component] += size / population * mean(values);
      if (values.size() == strata[i].size) continue;
      const double spread = size / population * standard_deviation(values);
      variances[i] = spread * spread / drawn * (1 - (drawn / size));
    }
    const double error = std::sqrt(std::reduce(variances.begin(), variances.end()));
    if (error > estimate.standard_error) {
      estimate.standard_error = error;
      estimate.noisiest_stratum = argmax(variances);
    }
  }
  return estimate;
}

}  // namespace kgprobe
