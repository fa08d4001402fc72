#include <algorithm>
#include <map>
#include <numeric>

#include "stats/summary.h"
#include "studies/acceptance/report/question_reader.h"

namespace kgprobe {
namespace {

using Feature = FeatureMeans::Feature;

// With a sum of 1.
std::vector<double> shares_of(std::span<const ScoredStatement> statements,
                              std::span<const std::size_t> drawn, bool by_edge_weight,
                              std::optional<double> noise_share) {
  const auto is_noise = [&](std::size_t index) { return statements[index].kind == "noise"; };
  const auto noisy = static_cast<double>(std::ranges::count_if(drawn, is_noise));
  std::vector<double> shares;
  for (const std::size_t index : drawn) {
    double share = 1;
    if (noise_share) {
      share = is_noise(index) ? *noise_share / noisy
                              : (1 - *noise_share) / (static_cast<double>(drawn.size()) - noisy);
    }
    shares.push_back(by_edge_weight ? share * std::max(statements[index].weight.value_or(1), 0.0)
                                    : share);
  }
  const double sum = std::reduce(shares.begin(), shares.end());
  if (sum <= 0)
    return shares_of(statements, drawn, false, by_edge_weight ? noise_share : std::nullopt);
  for (double& share : shares) share /= sum;
  return shares;
}

// These sort as text in the order of their values.
std::string_view weight_range(double weight) {
  if (weight < 1) return "0 to under 1";
  if (weight == 1) return "1";
  return weight < 2 ? "1 to under 2" : "2 or more";
}

}  // namespace

std::vector<double> aggregate(std::span<const ScoredStatement> statements,
                              std::span<const std::size_t> drawn, Aggregation aggregation,
                              std::optional<double> noise_share) {
  const bool in_logs = aggregation == Aggregation::kLogprob || aggregation == Aggregation::kProduct;
  const double scale = aggregation == Aggregation::kProduct ? static_cast<double>(drawn.size()) : 1;
  const std::vector<double> shares =
      shares_of(statements, drawn, aggregation == Aggregation::kWeighted, noise_share);
  std::vector<double> sums(statements[drawn.front()].probs.size());
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const ScoredStatement& statement = statements[drawn[i]];
    for (std::size_t choice = 0; choice < sums.size(); ++choice) {
      sums[choice] += scale * shares[i] * (in_logs ? statement.logprobs : statement.probs)[choice];
    }
  }
  if (in_logs) return softmax(sums);
  // Rounding can carry a sum of certainties past 1.
  for (double& sum : sums) sum = std::min(sum, 1.0);
  return sums;
}

std::vector<FeatureMeans> means_by_feature(const QuestionDetail& detail,
                                           std::set<std::string>& names) {
  const QuestionResult& question = detail.result;
  // Few enough that a search of a list is the fastest.
  std::vector<FeatureMeans> means;
  std::vector<double> counts;
  for (const ScoredStatement& statement : detail.statements) {
    if (statement.kind != "evidence" || !statement.target || statement.relations.empty()) continue;
    const std::size_t target = *statement.target;
    if (question.is_same(target, question.base.top)) continue;
    const bool is_adopted = question.is_same(argmax(statement.probs), target);
    const auto add = [&](Feature feature, std::string_view value) {
      const auto is_it = [&](const FeatureMeans& one) {
        return one.feature == feature && *one.value == value;
      };
      const std::size_t place = std::ranges::find_if(means, is_it) - means.begin();
      if (place == means.size()) {
        means.push_back({feature, &*names.emplace(value).first});
        counts.push_back(0);
      }
      means[place].acceptance += statement.probs[target];
      means[place].adoption += is_adopted ? 1 : 0;
      means[place].lift += statement.probs[target] - question.base.probs[target];
      ++counts[place];
    };
    add(Feature::kRelation, without_direction(statement.relations.back()));
    add(Feature::kLength, std::to_string(statement.relations.size()));
    if (statement.weight) add(Feature::kWeight, weight_range(*statement.weight));
  }
  for (std::size_t i = 0; i < means.size(); ++i) {
    for (double* sum : {&means[i].acceptance, &means[i].lift, &means[i].adoption})
      *sum /= counts[i];
  }
  return means;
}

double largest_conflict(const QuestionDetail& detail) {
  std::map<std::size_t, std::vector<double>> lifts;
  for (const ScoredStatement& statement : detail.statements) {
    if (statement.kind != "evidence" || !statement.target) continue;
    const std::size_t target = *statement.target;
    lifts[target].push_back(statement.probs[target] - detail.result.base.probs[target]);
  }
  double conflict = NAN;
  for (const auto& entry : lifts) {
    if (entry.second.size() < 2) continue;
    const auto [least, most] = std::ranges::minmax(entry.second);
    conflict = std::fmax(conflict, std::max(0.0, std::min(most, -least)));
  }
  return conflict;
}

}  // namespace kgprobe
