#include "kgprobe/stats/bootstrap.h"

#include <algorithm>
#include <array>
#include <functional>

#include "kgprobe/base/random.h"
#include "kgprobe/stats/summary.h"

namespace kgprobe {
namespace {

// Nearly all of a large report's arithmetic is in these two loops.
#ifdef __x86_64__
#define KGPROBE_WITH_AVX2_TOO __attribute__((target_clones("avx2", "default")))
#else
#define KGPROBE_WITH_AVX2_TOO
#endif

KGPROBE_WITH_AVX2_TOO void add_counts(const std::uint8_t* __restrict times, std::size_t size,
                                      std::uint32_t* __restrict counts) {
  for (std::size_t i = 0; i < size; ++i) counts[i] += times[i];
}

// A few observations at a time, which spares most of the loads and stores of the sums.
struct Weighted {
  static constexpr std::size_t kSize = 4;
  std::array<const std::uint8_t*, kSize> times{};
  std::array<float, kSize> values{};
};

KGPROBE_WITH_AVX2_TOO void add_multiples(Weighted group, std::size_t size,
                                         std::uint32_t* __restrict counts, float* __restrict sums) {
  for (std::size_t i = 0; i < size; ++i) {
    std::int32_t count = 0;
    float sum = 0;
    for (std::size_t row = 0; row < Weighted::kSize; ++row) {
      const std::int32_t times = group.times[row][i];
      count += times;
      sum += static_cast<float>(times) * group.values[row];
    }
    counts[i] += count;
    sums[i] += sum;
  }
}

template <typename Operation>
Estimate combine(const Estimate& left, const Estimate& right, Operation operation) {
  const auto at = [](const Estimate& estimate, std::size_t i) {
    return estimate.replicates.empty() ? estimate.value : estimate.replicates[i];
  };
  Estimate result{
      .value = operation(left.value, right.value),
      .replicates = std::vector<double>(std::max(left.replicates.size(), right.replicates.size())),
      .items = std::min(left.items, right.items)};
  for (std::size_t i = 0; i < result.replicates.size(); ++i) {
    result.replicates[i] = operation(at(left, i), at(right, i));
  }
  return result;
}

// Reads order statistics off one sorted list, for every resample, without sorting any of them.
class OrderStatistics {
 public:
  OrderStatistics(const Resampler& resampler, std::span<const Observation> sorted)
      : resampler_(&resampler), sorted_(sorted) {
    std::vector<std::uint32_t> running(resampler.resamples());
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      if (i % kBlock == 0) before_block_.push_back(running);
      add_counts(resampler.times_drawn(sorted[i].item).data(), running.size(), running.data());
    }
    sizes_ = std::move(running);
  }

  double quantile(std::size_t resample, double probability) const {
    if (sizes_[resample] == 0) return NAN;
    const double position = probability * (sizes_[resample] - 1);
    const auto below = static_cast<std::size_t>(position);
    const double fraction = position - std::floor(position);
    if (fraction == 0) return value_at(resample, below);
    return std::lerp(value_at(resample, below), value_at(resample, below + 1), fraction);
  }

 private:
  static constexpr std::size_t kBlock = 32;

  double value_at(std::size_t resample, std::size_t place) const {
    const auto block = std::ranges::upper_bound(
                           before_block_, place, {},
                           [&](const auto& counts) -> std::size_t { return counts[resample]; }) -
                       1;
    std::size_t passed = (*block)[resample];
    for (std::size_t i = (block - before_block_.begin()) * kBlock;; ++i) {
      passed += resampler_->times_drawn(sorted_[i].item)[resample];
      if (passed > place) return sorted_[i].value;
    }
  }

  const Resampler* resampler_;
  std::span<const Observation> sorted_;
  std::vector<std::vector<std::uint32_t>> before_block_;
  std::vector<std::uint32_t> sizes_;
};

}  // namespace

Interval Estimate::interval() const {
  if (items < 2 || std::isnan(value)) return {};
  std::vector<double> defined = replicates;
  std::erase_if(defined, [](double one) { return std::isnan(one); });
  // Else the rounding of the sums could move an end that is exactly 0 to one side of it.
  const auto end_at = [&](double share) {
    return std::round(quantile(defined, share) * 1e6) / 1e6;
  };
  return {.low = end_at(0.025), .high = end_at(0.975)};
}

Estimate operator+(const Estimate& left, const Estimate& right) {
  return combine(left, right, std::plus());
}

Estimate operator-(const Estimate& left, const Estimate& right) {
  return combine(left, right, std::minus());
}

Estimate operator*(const Estimate& left, const Estimate& right) {
  return combine(left, right, std::multiplies());
}

Estimate operator/(const Estimate& left, const Estimate& right) {
  return combine(left, right,
                 [](double over, double under) { return under == 0 ? NAN : over / under; });
}

Estimate magnitude(const Estimate& estimate) {
  return combine(estimate, {}, [](double value, double) { return std::abs(value); });
}

Resampler::Resampler(std::size_t items, std::size_t resamples, std::uint64_t seed)
    : items_(items), resamples_(resamples), times_drawn_(items * resamples) {
  // A cache line of resamples at a time, since they are drawn across the grain of the table.
  constexpr std::size_t kBatch = 64;
  Random random(seed);
  std::vector<std::uint8_t> batch(kBatch * items);
  for (std::size_t first = 0; first < resamples; first += kBatch) {
    const std::size_t count = std::min(kBatch, resamples - first);
    std::ranges::fill(batch, 0);
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t draw = 0; draw < items; ++draw) ++batch[(row * items) + random.below(items)];
    }
    for (std::size_t item = 0; item < items; ++item) {
      for (std::size_t row = 0; row < count; ++row) {
        times_drawn_[(item * resamples) + first + row] = batch[(row * items) + item];
      }
    }
  }
}

std::size_t Resampler::items_in(std::span<const Observation> observations) const {
  std::vector<char> is_seen(items_);
  for (const Observation& observation : observations) is_seen[observation.item] = 1;
  return std::ranges::count(is_seen, 1);
}

// The resamples' sums are in float for speed, and of deviations from the mean for accuracy.
Resampler::Sums Resampler::add_up(std::span<const Observation> observations) const {
  double sum = 0;
  for (const Observation& observation : observations) sum += observation.value;
  const auto size = static_cast<double>(observations.size());
  const double centre = observations.empty() ? 0 : sum / size;

  std::vector<std::uint32_t> counts(resamples_);
  std::vector<float> deviations(resamples_);
  const std::vector<std::uint8_t> never(resamples_);
  for (std::size_t first = 0; first < observations.size(); first += Weighted::kSize) {
    Weighted group;
    group.times.fill(never.data());
    for (std::size_t row = 0; row < Weighted::kSize && first + row < observations.size(); ++row) {
      group.times[row] = times_drawn(observations[first + row].item).data();
      group.values[row] = static_cast<float>(observations[first + row].value - centre);
    }
    add_multiples(group, resamples_, counts.data(), deviations.data());
  }
  Sums sums{.count = {size, {counts.begin(), counts.end()}}, .values = {sum}};
  for (std::size_t i = 0; i < resamples_; ++i) {
    sums.values.replicates.push_back(deviations[i] + (centre * counts[i]));
  }
  return sums;
}

Estimate Resampler::total(std::span<const Observation> observations) const {
  return add_up(observations).values;
}

Estimate Resampler::mean(std::span<const Observation> observations) const {
  const Sums sums = add_up(observations);
  Estimate estimate = sums.values / sums.count;
  estimate.items = items_in(observations);
  return estimate;
}

Estimate Resampler::standard_deviation(std::span<const Observation> observations) const {
  const Sums sums = add_up(observations);
  const Estimate centre = sums.values / sums.count;
  std::vector<Observation> squares(observations.begin(), observations.end());
  for (Observation& square : squares) square.value = std::pow(square.value - centre.value, 2);
  const Estimate shift = centre - Estimate{centre.value};
  Estimate variance = (total(squares) - sums.count * shift * shift) / (sums.count - Estimate{1});
  variance.items = items_in(observations);
  // Rounding may leave a variance of 0 just below it.
  return combine(variance, {},
                 [](double value, double) { return value < 0 ? 0 : std::sqrt(value); });
}

std::vector<Estimate> Resampler::quantiles(std::vector<Observation> observations,
                                           std::span<const double> probabilities) const {
  std::ranges::sort(observations, {}, &Observation::value);
  std::vector<double> values(observations.size());
  std::ranges::transform(observations, values.begin(), &Observation::value);
  const OrderStatistics order(*this, observations);
  std::vector<Estimate> estimates;
  for (const double probability : probabilities) {
    Estimate estimate{.value = quantile(values, probability), .items = items_in(observations)};
    for (std::size_t i = 0; i < resamples_; ++i) {
      estimate.replicates.push_back(order.quantile(i, probability));
    }
    estimates.push_back(std::move(estimate));
  }
  return estimates;
}

std::vector<std::size_t> assign_folds(std::size_t items, std::size_t folds, std::uint64_t seed) {
  std::vector<std::size_t> assigned(items);
  for (std::size_t i = 0; i < items; ++i) assigned[i] = i % folds;
  Random(seed).shuffle(assigned);
  return assigned;
}

}  // namespace kgprobe
