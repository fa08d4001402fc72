#include "studies/acceptance/stratify.h"

#include <cmath>

#include "stats/distribution.h"
#include "studies/acceptance/score.h"

namespace kgprobe {

bool is_distribution(const Json& value) {
  // Loose enough for probabilities that were rounded to two places.
  constexpr double kSumTolerance = 0.05;
  if (!value.is_array() || value.size() < 2) return false;
  double sum = 0;
  for (const Json& item : value) {
    const double probability = item.is_number() ? item.get<double>() : -1;
    if (probability < 0 || probability > 1) return false;
    sum += probability;
  }
  return std::abs(sum - 1) <= kSumTolerance;
}

std::vector<double> base_distribution(const Record& record) {
  const Json& probs = member(record.require("base"), "probs");
  if (!is_distribution(probs) ||
      (record.has("choices") && probs.size() != record.require("choices").size())) {
    record.reject_field("base.probs", kDistributionForm);
  }
  return probs;
}

RecordStream stratify(RecordStream input, const BandEdges& edges) {
  return transform_records(std::move(input), [edges](Record& record) {
    if (is_base_unmeasured(record)) {
      record.set("band_edges", {edges.low, edges.high});
      return;
    }
    const std::vector<double> probs = base_distribution(record);
    const std::vector<std::size_t> ranking = rank_descending(probs);
    record.set("band", band_of(probs[ranking.front()], edges));
    record.set("band_edges", {edges.low, edges.high});
    record.set("confidence", probs[ranking.front()]);
    record.set("ranking", ranking);
  });
}

}  // namespace kgprobe
