#include "studies/kscope/status_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/lists.h"

namespace kgprobe {
namespace {

// With fewer, one answer alone could not be tested, and two level ones would be guessing.
constexpr std::size_t kLeastOpenOptions = 3;

Counts counts_of(const std::vector<std::size_t>& options, const Counts& counts) {
  return mapped(options, [&](std::size_t option) { return counts[option]; });
}

double times_log(double count, double probability) {
  return count == 0 ? 0 : count * std::log(probability);
}

// Of "this option is low and the others are level" against "all are level". The authors' code gives
// the low one all that a single other leaves, rather than all that the others leave together.
double likelihood_ratio(double low, double total, double options, Rule rule) {
  const double other = (total - low) / ((options - 1) * total);
  const double own = rule == Rule::kReleased ? 1 - other : low / total;
  return 2 * (times_log(total - low, other * options) + times_log(low, own * options));
}

}  // namespace

bool StatusTest::is_mostly_invalid(std::size_t invalid, std::size_t responses) const {
  if (options_.rule == Rule::kReleased)
    return binomial_upper_tail(invalid + 1, responses) <= options_.alpha;
  return binomial_upper_tail(invalid, responses) < options_.alpha;
}

bool StatusTest::drop_lowest(const Counts& counts, Options& left, TestResult& result) {
  const Counts own = counts_of(left, counts);
  if (result.step3.emplace_back(uniform_.p_value(own)) >= options_.alpha) return false;
  const std::size_t lowest = std::ranges::min(own);
  std::erase_if(left, [&](std::size_t option) { return counts[option] == lowest; });
  return true;
}

bool StatusTest::drop_by_likelihood(const Counts& counts, Options& left, TestResult& result) const {
  const Counts own = counts_of(left, counts);
  const std::size_t total = std::reduce(own.begin(), own.end());
  const auto options = static_cast<double>(left.size());
  std::size_t candidate = 0;
  double largest = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] * own.size() >= total) continue;
    const double statistic = likelihood_ratio(static_cast<double>(own[i]),
                                              static_cast<double>(total), options, options_.rule);
    if (statistic <= largest) continue;
    largest = statistic;
    candidate = i;
  }
  if (result.step3.emplace_back(chi_square_upper_tail(largest)) >= options_.alpha / options)
    return false;
  left.erase(left.begin() + static_cast<std::ptrdiff_t>(candidate));
  return true;
}

void StatusTest::find_modes(const Counts& counts, bool is_open, TestResult& result) {
  result.decided_at = 2;
  const double p = result.step2.emplace(uniform_.p_value(counts));
  if (options_.rule == Rule::kReleased ? p > options_.alpha : p >= options_.alpha) return;

  Options left(counts.size());
  std::iota(left.begin(), left.end(), 0);
  result.decided_at = 3;
  for (bool has_dropped = true; has_dropped && left.size() > 2;) {
    has_dropped = options_.rule == Rule::kStepdown ? drop_lowest(counts, left, result)
                                                   : drop_by_likelihood(counts, left, result);
  }
  // The authors' code for open answers calls this conflicting.
  const bool keeps_all = is_open && options_.rule == Rule::kReleased;
  if (left.size() == counts.size() && left.size() > 2 && !keeps_all) return;
  if (left.size() == 2) {
    result.decided_at = 4;
    const std::size_t larger = counts[left[1]] > counts[left[0]] ? left[1] : left[0];
    const double tail = binomial_upper_tail(counts[larger], counts[left[0]] + counts[left[1]]);
    if (result.step4.emplace(tail) < options_.alpha / 2) left = {larger};
  }
  result.modes = std::move(left);
}

TestResult StatusTest::run(const Tally& tally) {
  Counts counts = tally.counts;
  if (tally.is_open) counts.resize(std::max(counts.size(), kLeastOpenOptions));
  const std::size_t responses = std::reduce(counts.begin(), counts.end(), tally.invalid);
  TestResult result{{.step1 = binomial_upper_tail(tally.invalid, responses)}};
  if (!is_mostly_invalid(tally.invalid, responses)) find_modes(counts, tally.is_open, result);

  if (result.modes.empty()) {
    result.modes.resize(tally.counts.size());
    std::iota(result.modes.begin(), result.modes.end(), 0);
    return result;
  }
  const bool is_correct =
      std::ranges::find_first_of(result.modes, tally.right) != result.modes.end();
  if (result.modes.size() == 1) {
    result.status = is_correct ? Status::kConsistentCorrect : Status::kConsistentWrong;
  } else {
    result.status = is_correct ? Status::kConflictingCorrect : Status::kConflictingWrong;
  }
  std::erase_if(result.modes, [&](std::size_t mode) { return mode >= tally.counts.size(); });
  return result;
}

}  // namespace kgprobe
