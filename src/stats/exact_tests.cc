#include "stats/exact_tests.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include "base/random.h"

namespace kgprobe {
namespace {

// Sums of log-factorials that are this close are equal but for rounding.
constexpr double kTolerance = 1e-9;
constexpr double kMaxTabledOutcomes = 5e4;
constexpr std::size_t kMaxKnownWeights = 2'000'000;
constexpr std::size_t kMaxKeptOutcomes = 16'000'000;

using Tail = std::vector<std::pair<double, double>>;

double log_factorial(std::size_t number) {
  static const auto kSmall = [] {
    std::vector<double> values(4096);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::lgamma(static_cast<double>(i + 1));
    return values;
  }();
  int sign = 0;  // Plain lgamma writes a global.
  return number < kSmall.size() ? kSmall[number] : lgamma_r(static_cast<double>(number + 1), &sign);
}

double log_choose(std::size_t total, std::size_t chosen) {
  return log_factorial(total) - log_factorial(chosen) - log_factorial(total - chosen);
}

// The partitions of the total into at most that many parts.
double count_outcomes(std::size_t cells, std::size_t total) {
  std::vector<double> ways(total + 1);
  ways[0] = 1;
  for (std::size_t part = 1; part <= cells && ways[total] <= UniformTest::kMaxExactOutcomes;
       ++part) {
    for (std::size_t sum = part; sum <= total; ++sum) ways[sum] += ways[sum - part];
  }
  return ways[total];
}

// The cells of an outcome that are still to be filled. Counts fall, so all of them are below
// `above`. An outcome weighs one over the factorials of its counts, and of how often each occurs.
struct Rest {
  std::size_t cells = 0;
  std::size_t total = 0;
  std::size_t above = 0;

  // Calls `visit` for each choice of the next count and of how many cells have it, with what that
  // leaves, and adds to the sum of log-factorials and to the logarithm of the weight.
  template <typename Visit>
  void for_each_step(const Visit& visit) const {
    for (std::size_t count = std::min(total, above - 1); count * cells >= total; --count) {
      for (std::size_t times = 1; times <= cells && times * count <= total; ++times) {
        const Rest rest{cells - times, total - (times * count), count};
        if (rest.total > rest.cells * (count - 1)) continue;
        const double sum = static_cast<double>(times) * log_factorial(count);
        visit(rest, sum, -sum - log_factorial(times));
      }
    }
  }

  // The least and the greatest sum of log-factorials: level counts, and the highest ones allowed.
  double least_sum() const {
    const std::size_t level = total / cells;
    return (static_cast<double>(cells) * log_factorial(level)) +
           (static_cast<double>(total % cells) * (log_factorial(level + 1) - log_factorial(level)));
  }
  double greatest_sum() const {
    const std::size_t full_cells = total / (above - 1);
    return (static_cast<double>(full_cells) * log_factorial(above - 1)) +
           log_factorial(total % (above - 1));
  }
};

// What turns a weight into the probability of an outcome in all its orders.
double log_scale(std::size_t cells, std::size_t total) {
  return log_factorial(total) + log_factorial(cells) -
         (static_cast<double>(total) * std::log(cells));
}

void list_outcomes(const Rest& rest, double sum, double log_weight, Tail& tail) {
  if (rest.total == 0) {
    tail.emplace_back(sum, std::exp(log_weight - log_factorial(rest.cells)));
    return;
  }
  rest.for_each_step([&](const Rest& next, double more, double factor) {
    list_outcomes(next, sum + more, log_weight + factor, tail);
  });
}

// Of all the ways to fill the rest. It is the same in every test, so it is remembered.
double log_total_weight(const Rest& rest) {
  if (rest.total == 0) return -log_factorial(rest.cells);
  thread_local std::unordered_map<std::uint64_t, double> known;
  const std::uint64_t key =
      (rest.cells << 42U) + (rest.total << 21U) + std::min(rest.above, rest.total + 1);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  double total = -HUGE_VAL;
  rest.for_each_step([&](const Rest& next, double /*sum*/, double factor) {
    const double part = factor + log_total_weight(next);
    total = std::max(total, part) + std::log1p(std::exp(-std::abs(total - part)));
  });
  if (known.size() > kMaxKnownWeights) known.clear();
  return known[key] = total;
}

// Looks only into the branches that have outcomes on both sides of `least`.
double probability_from(const Rest& rest, double least, double log_weight) {
  if (rest.total == 0 ? least <= 0 : rest.least_sum() >= least)
    return std::exp(log_weight + log_total_weight(rest));
  if (rest.total == 0 || rest.greatest_sum() < least) return 0;
  double probability = 0;
  rest.for_each_step([&](const Rest& next, double sum, double factor) {
    probability += probability_from(next, least - sum, log_weight + factor);
  });
  return probability;
}

double sum_of_log_factorials(std::span<const std::size_t> counts) {
  return std::transform_reduce(counts.begin(), counts.end(), 0.0, std::plus(), log_factorial);
}

Tail simulate(std::size_t cells, std::size_t total) {
  // The observed outcome counts as one more draw, which keeps the estimate above 0.
  constexpr double kShare = 1.0 / (UniformTest::kMonteCarloDraws + 1);
  Tail tail = {{HUGE_VAL, kShare}};
  Random random((cells << 32U) + total);
  std::vector<std::size_t> counts;
  for (std::size_t draw = 0; draw < UniformTest::kMonteCarloDraws; ++draw) {
    counts.assign(cells, 0);
    for (std::size_t i = 0; i < total; ++i)
      ++counts[static_cast<std::size_t>(random.uniform() * static_cast<double>(cells))];
    tail.emplace_back(sum_of_log_factorials(counts), kShare);
  }
  return tail;
}

Tail make_tail(std::size_t cells, std::size_t total) {
  const double outcomes = count_outcomes(cells, total);
  Tail tail;
  if (outcomes > UniformTest::kMaxExactOutcomes) {
    tail = simulate(cells, total);
  } else if (outcomes <= kMaxTabledOutcomes) {
    list_outcomes({cells, total, total + 1}, 0, log_scale(cells, total), tail);
  }
  std::ranges::sort(tail, std::greater());
  for (std::size_t i = 1; i < tail.size(); ++i) tail[i].second += tail[i - 1].second;
  return tail;
}

}  // namespace

double binomial_upper_tail(std::size_t least, std::size_t trials) {
  if (least == 0) return 1;
  if (least > trials) return 0;
  if (2 * least <= trials) return 1 - binomial_upper_tail(trials - least + 1, trials);
  double term =
      std::exp(log_choose(trials, least) - (static_cast<double>(trials) * std::numbers::ln2));
  double sum = 0;
  for (std::size_t count = least; term > sum * 1e-18; ++count) {
    sum += term;
    term *= static_cast<double>(trials - count) / static_cast<double>(count + 1);
  }
  return sum;
}

double hypergeometric_upper_tail(std::size_t least, std::size_t drawn, std::size_t marked,
                                 std::size_t total) {
  double sum = 0;
  for (std::size_t count = least; count <= std::min(drawn, marked); ++count) {
    if (drawn - count > total - marked) continue;
    sum += std::exp(log_choose(marked, count) + log_choose(total - marked, drawn - count) -
                    log_choose(total, drawn));
  }
  return std::min(sum, 1.0);
}

double chi_square_upper_tail(double statistic) {
  return std::erfc(std::sqrt(std::max(statistic, 0.0) / 2));
}

double UniformTest::p_value(std::span<const std::size_t> counts) {
  const Size size = {counts.size(), std::reduce(counts.begin(), counts.end())};
  if (size.second == 0) return 1;
  auto known = tails_.find(size);
  if (known == tails_.end()) {
    if (kept_outcomes_ > kMaxKeptOutcomes) *this = {};
    known = tails_.emplace(size, make_tail(size.first, size.second)).first;
    kept_outcomes_ += known->second.size();
  }
  const double least = sum_of_log_factorials(counts) - kTolerance;
  if (const Tail& tail = known->second; !tail.empty()) {
    const auto end =
        std::ranges::partition_point(tail, [&](const auto& one) { return one.first >= least; });
    return std::min(tail[std::max<std::ptrdiff_t>(end - tail.begin(), 1) - 1].second, 1.0);
  }
  const auto [walked, is_new] = walked_.try_emplace({size, least}, 0);
  if (is_new)
    walked->second = probability_from({size.first, size.second, size.second + 1}, least,
                                      log_scale(size.first, size.second));
  return std::min(walked->second, 1.0);
}

}  // namespace kgprobe
