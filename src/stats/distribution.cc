#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/summary.h"

namespace kgprobe {

std::vector<double> softmax(std::span<const double> scores) {
  const double largest = scores[argmax(scores)];
  std::vector<double> probabilities;
  probabilities.reserve(scores.size());
  double sum = 0;
  for (const double score : scores) sum += probabilities.emplace_back(std::exp(score - largest));
  for (double& probability : probabilities) probability /= sum;
  return probabilities;
}

std::vector<std::size_t> rank_descending(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return values[index]; });
  return order;
}

std::size_t argmax(std::span<const double> values) {
  return std::ranges::max_element(values) - values.begin();
}

}  // namespace kgprobe
