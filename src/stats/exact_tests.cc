#include "kgprobe/stats/exact_tests.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kgprobe/base/random.h"

namespace kgprobe {
namespace {

// Sums of log-factorials that are this close are equal but for rounding.
constexpr double kTolerance = 1e-9;
constexpr double kMostTabledOutcomes = 2e5;
constexpr std::size_t kMostKeptOutcomes = 16'000'000;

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
  for (std::size_t part = 1; part <= cells && ways[total] <= UniformTest::kMostExactOutcomes;
       ++part) {
    for (std::size_t sum = part; sum <= total; ++sum) ways[sum] += ways[sum - part];
  }
  return ways[total];
}

// Visits the outcomes with falling counts, each with its sum of log-factorials and the logarithm of
// the probability of all its orders.
template <typename Visit>
class OutcomeWalk {
 public:
  OutcomeWalk(std::size_t cells, std::size_t total, const Visit& visit) : visit_(&visit) {
    descend(cells, total, total + 1, 0,
            log_factorial(total) + log_factorial(cells) -
                (static_cast<double>(total) * std::log(cells)));
  }

 private:
  // Chooses the next count below `above`, and how many cells have it.
  void descend(std::size_t cells, std::size_t left, std::size_t above, double sum,
               double log_weight) const {
    if (left == 0) {
      (*visit_)(sum, log_weight - log_factorial(cells) - sum);
      return;
    }
    for (std::size_t count = std::min(left, above - 1); count * cells >= left; --count) {
      for (std::size_t times = 1; times <= cells && times * count <= left; ++times) {
        const std::size_t rest = left - (times * count);
        if (rest > (cells - times) * (count - 1)) continue;
        descend(cells - times, rest, count,
                sum + (static_cast<double>(times) * log_factorial(count)),
                log_weight - log_factorial(times));
      }
    }
  }

  const Visit* visit_;
};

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
  if (outcomes > UniformTest::kMostExactOutcomes) {
    tail = simulate(cells, total);
  } else if (outcomes <= kMostTabledOutcomes) {
    const auto keep = [&](double sum, double log_probability) {
      tail.emplace_back(sum, std::exp(log_probability));
    };
    OutcomeWalk(cells, total, keep);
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
    if (kept_outcomes_ > kMostKeptOutcomes) *this = {};
    known = tails_.emplace(size, make_tail(size.first, size.second)).first;
    kept_outcomes_ += known->second.size();
  }
  const double least = sum_of_log_factorials(counts) - kTolerance;
  if (const Tail& tail = known->second; !tail.empty()) {
    const auto end =
        std::ranges::partition_point(tail, [&](const auto& one) { return one.first >= least; });
    return std::min(tail[std::max<std::ptrdiff_t>(end - tail.begin(), 1) - 1].second, 1.0);
  }
  const auto walked = walked_.try_emplace({size, least}, 0);
  double& p = walked.first->second;
  const auto add = [&](double sum, double log_probability) {
    p += sum >= least ? std::exp(log_probability) : 0;
  };
  if (walked.second) OutcomeWalk(size.first, size.second, add);
  return std::min(p, 1.0);
}

}  // namespace kgprobe
