#include "stats/estimate.h"

#include <algorithm>
#include <numbers>

#include "stats/summary.h"

namespace kgprobe {
namespace {

// All that its interval needs, to be kept in another's limits.
Estimate without_replicates(Estimate estimate) {
  estimate.replicates = std::vector<double>();
  return estimate;
}

Interval exact_limits(const Estimate& estimate, double alpha) {
  const Interval found =
      estimate.spread ? mean_interval(estimate.value, *estimate.spread, estimate.scale, alpha)
                      : estimate.limits(alpha);
  return {std::max(found.low, estimate.scale.low), std::min(found.high, estimate.scale.high)};
}

// `sign` is 1 or -1.
Estimate shifted(Estimate estimate, double sign, double offset) {
  const auto move = [=](Interval ends) {
    if (sign < 0) ends = {-ends.high, -ends.low};
    return Interval{ends.low + offset, ends.high + offset};
  };
  estimate.value = (sign * estimate.value) + offset;
  for (double& replicate : estimate.replicates) replicate = (sign * replicate) + offset;
  const Interval ends = move({estimate.scale.low, estimate.scale.high});
  estimate.scale = {ends.low, ends.high, estimate.scale.is_discrete};
  if (estimate.spread) estimate.spread->skewness *= sign;
  if (estimate.limits)
    estimate.limits = [move, limits = estimate.limits](double alpha) {
      return move(limits(alpha));
    };
  return estimate;
}

double correlation_of(const Estimate& left, const Estimate& right) {
  std::vector<double> ones;
  std::vector<double> others;
  for (std::size_t i = 0; i < std::min(left.replicates.size(), right.replicates.size()); ++i) {
    if (std::isnan(left.replicates[i] + right.replicates[i])) continue;
    ones.push_back(left.replicates[i]);
    others.push_back(right.replicates[i]);
  }
  const double correlation = pearson(ones, others);
  return std::isnan(correlation) ? 0 : correlation;
}

double deviation_of_sum(double one, double other, double correlation) {
  if (std::isinf(one + other)) return HUGE_VAL;
  return std::sqrt(std::max((one * one) + (other * other) + (2 * correlation * one * other), 0.0));
}

}  // namespace

Interval Estimate::interval(double alpha) const {
  if (is_constant() || std::isnan(value)) return {};
  const Interval ends = exact_limits(*this, alpha);
  if (std::isinf(ends.high - ends.low)) return {};
  // Else rounding errors could move an end that is exactly 0 to one side of it.
  const auto rounded = [](double end) { return std::round(end * 1e6) / 1e6; };
  return {rounded(ends.low), rounded(ends.high)};
}

bool Estimate::is_unbounded() const {
  if (is_constant() || std::isnan(value)) return false;
  const Interval ends = exact_limits(*this, kAlpha);
  return std::isinf(ends.high - ends.low) || (ends.low <= scale.low && ends.high >= scale.high);
}

Estimate operator+(const Estimate& left, const Estimate& right) {
  const std::size_t items = std::min(left.items, right.items);
  if (std::isnan(left.value + right.value)) return {.items = items};
  if (right.is_constant()) return shifted(left, 1, right.value);
  if (left.is_constant()) return shifted(right, 1, left.value);

  Estimate sum{.value = left.value + right.value,
               .items = items,
               .scale = {left.scale.low + right.scale.low, left.scale.high + right.scale.high,
                         left.scale.is_discrete && right.scale.is_discrete}};
  for (std::size_t i = 0; i < std::min(left.replicates.size(), right.replicates.size()); ++i)
    sum.replicates.push_back(left.replicates[i] + right.replicates[i]);
  double correlation = correlation_of(left, right);
  if (left.spread && right.spread) {
    const double deviation = deviation_of_sum(std::sqrt(left.spread->variance),
                                              std::sqrt(right.spread->variance), correlation);
    sum.spread = {deviation * deviation, std::min(left.spread->size, right.spread->size)};
    return sum;
  }
  // A few items can seem to move together by chance, which would cancel their errors.
  constexpr double kFewItems = 3;
  if (correlation < 0) correlation *= std::max(1 - (kFewItems / static_cast<double>(items)), 0.0);
  // Each end is recovered from the terms' own ends, which keeps their asymmetry.
  sum.limits = [one = without_replicates(left), other = without_replicates(right),
                correlation](double alpha) {
    const Interval first = exact_limits(one, alpha);
    const Interval second = exact_limits(other, alpha);
    // An end that is only its scale's limit is no measure of error, and nothing cancels it.
    const bool is_open_below = first.low <= one.scale.low || second.low <= other.scale.low;
    const bool is_open_above = first.high >= one.scale.high || second.high >= other.scale.high;
    const double value = one.value + other.value;
    return Interval{value - deviation_of_sum(one.value - first.low, other.value - second.low,
                                             is_open_below ? 1 : correlation),
                    value + deviation_of_sum(first.high - one.value, second.high - other.value,
                                             is_open_above ? 1 : correlation)};
  };
  return sum;
}

Estimate operator-(const Estimate& left, const Estimate& right) {
  return left + shifted(right, -1, 0);
}

Estimate magnitude(const Estimate& estimate) {
  Estimate size{.value = std::abs(estimate.value),
                .items = estimate.items,
                .scale = {0, std::max(-estimate.scale.low, estimate.scale.high)}};
  if (estimate.is_constant()) return size;
  for (const double replicate : estimate.replicates) size.replicates.push_back(std::abs(replicate));
  size.limits = [signed_one = without_replicates(estimate)](double alpha) {
    const Interval ends = exact_limits(signed_one, alpha);
    return Interval{std::max({ends.low, -ends.high, 0.0}), std::max(-ends.low, ends.high)};
  };
  return size;
}

Estimate deviation_of_share(const Estimate& share, std::size_t count) {
  if (count < 2 || share.is_constant()) return {.items = share.items};
  const auto deviation = [](double mean) { return std::sqrt(std::max(mean * (1 - mean), 0.0)); };
  const double bessel = std::sqrt(static_cast<double>(count) / static_cast<double>(count - 1));
  Estimate result{.value = bessel * deviation(share.value),
                  .items = share.items,
                  .scale = {0, bessel * deviation(0.5)}};
  for (const double replicate : share.replicates)
    result.replicates.push_back(bessel * deviation(replicate));
  result.limits = [=, mean = without_replicates(share)](double alpha) {
    const Interval ends = exact_limits(mean, alpha);
    return Interval{std::min(deviation(ends.low), deviation(ends.high)),
                    bessel * deviation(std::clamp(0.5, ends.low, ends.high))};
  };
  return result;
}

Estimate from_replicates(double value, std::vector<double> replicates, std::size_t items) {
  std::vector<double> defined = replicates;
  std::erase_if(defined, [](double one) { return std::isnan(one); });
  const double deviation = standard_deviation(defined);
  const auto size = static_cast<double>(items);
  const bool is_known = items > 1 && !std::isnan(deviation);
  return {.value = value,
          .replicates = std::move(replicates),
          .items = items,
          .limits = [=](double alpha) {
            const double margin = is_known ? student_critical_value(alpha, items - 1) * deviation *
                                                 std::sqrt(size / (size - 1))
                                           : HUGE_VAL;
            return Interval{value - margin, value + margin};
          }};
}

Estimate magnitude_from_replicates(double value, std::vector<double> replicates,
                                   std::size_t items) {
  const double deviation = standard_deviation(replicates);
  for (double& replicate : replicates) replicate = std::abs(replicate);
  const double size = std::abs(value);
  // Inverts a test of the folded normal. Folding a signed interval would cover too often near 0.
  const auto limits = [=](double alpha) {
    if (items < 2 || std::isnan(deviation)) return Interval{0, HUGE_VAL};
    const double margin = student_critical_value(alpha, items - 1) * deviation;
    const double spread = margin / normal_critical_value(alpha) * std::numbers::sqrt2;
    const auto is_plausible = [&](double truth) {
      const auto beyond = [&](double edge) {
        return (std::erfc((edge - truth) / spread) + std::erfc((edge + truth) / spread)) / 2;
      };
      const double distance = std::abs(size - truth);
      return beyond(truth + distance) + 1 - beyond(std::max(truth - distance, 0.0)) >= alpha;
    };
    const auto end_towards = [&](double outer) {
      double inner = size;
      for (int halving = 0; halving < 50; ++halving) {
        const double middle = (inner + outer) / 2;
        (is_plausible(middle) ? inner : outer) = middle;
      }
      return inner;
    };
    return Interval{end_towards(0), end_towards(size + (2 * margin))};
  };
  return {.value = size,
          .replicates = std::move(replicates),
          .items = items,
          .scale = kNonNegative,
          .limits = limits};
}

}  // namespace kgprobe
