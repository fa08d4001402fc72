#include "kgprobe/acceptance/stratify.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kgprobe/stats/distribution.h"

namespace kgprobe {

std::string_view band_of(double confidence, const BandEdges& edges) {
  if (confidence < edges.low) return kBands[0];
  return confidence <= edges.high ? kBands[1] : kBands[2];
}

std::vector<double> read_distribution(const Record& record, const Json& value,
                                      std::string_view field) {
  // Loose enough for probabilities that were rounded to two places.
  constexpr double kSumTolerance = 0.05;
  const auto is_probability = [](const Json& item) {
    return item.is_number() && item >= 0 && item <= 1;
  };
  const bool is_list = value.is_array() && value.size() >= 2 &&
                       std::ranges::all_of(value, is_probability) &&
                       (!record.has("choices") || value.size() == record.require("choices").size());
  auto probs = is_list ? value.get<std::vector<double>>() : std::vector<double>();
  if (std::abs(std::reduce(probs.begin(), probs.end()) - 1) > kSumTolerance) {
    record.reject_field(field, "a probability for each choice, with a sum of 1");
  }
  return probs;
}

std::vector<double> base_distribution(const Record& record) {
  return read_distribution(record, member(record.require("base"), "probs"), "base.probs");
}

RecordStream stratify(RecordStream input, const BandEdges& edges) {
  return transform_records(std::move(input), [edges](Record& record) {
    const std::vector<double> probs = base_distribution(record);
    const std::vector<std::size_t> ranking = rank_descending(probs);
    record.set("band", band_of(probs[ranking.front()], edges));
    record.set("band_edges", {edges.low, edges.high});
    record.set("confidence", probs[ranking.front()]);
    record.set("ranking", ranking);
  });
}

}  // namespace kgprobe
