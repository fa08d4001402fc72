#include "stats/bootstrap.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/random.h"
#include "stats/summary.h"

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

struct Clustered {
  double mean = 0;
  std::size_t items = 0;
  Spread spread{};
};

Clustered cluster(std::span<const Observation> observations, std::size_t all_items,
                  const Scale& scale) {
  const auto size = static_cast<double>(observations.size());
  Clustered found;
  for (const Observation& observation : observations) found.mean += observation.value;
  found.mean /= size;
  struct Item {
    double count = 0;
    double residual = 0;
  };
  std::vector<Item> items(all_items);
  for (const auto& [item, value] : observations) {
    ++items[item].count;
    items[item].residual += value - found.mean;
  }
  double counts = 0;
  double squares = 0;
  double cubes = 0;
  for (const auto& [count, residual] : items) {
    found.items += count > 0 ? 1 : 0;
    counts += count * count;
    squares += residual * residual;
    cubes += residual * residual * residual;
  }
  const auto clusters = static_cast<double>(found.items);
  // What they are worth if each item's observations are copies of one.
  const double least = size * size / counts;
  found.spread = {squares / (size * size), least,
                  squares > 0 ? std::sqrt(clusters) * cubes / std::pow(squares, 1.5) : 0};
  if (found.items < 2 || (scale.is_discrete && found.items == observations.size())) return found;
  found.spread.variance *= clusters / (clusters - 1);
  if (scale.is_share() && squares > 0) {
    // Student's allowance for a variance from few clusters, to its first order.
    const double allowance = std::pow(1 + (1.25 / (clusters - 1)), 2);
    found.spread.size = std::clamp(
        found.mean * (1 - found.mean) / (found.spread.variance * allowance), least, size);
  }
  return found;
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

// The sums are in float for speed, and of deviations from the centre for accuracy.
std::vector<double> Resampler::resampled_means(std::span<const Observation> observations,
                                               double centre) const {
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
  std::vector<double> means(resamples_);
  for (std::size_t i = 0; i < resamples_; ++i)
    means[i] = counts[i] == 0 ? NAN : centre + (static_cast<double>(deviations[i]) / counts[i]);
  return means;
}

Estimate Resampler::mean(std::span<const Observation> observations, const Scale& scale) const {
  if (observations.empty()) return {.items = 0};
  const Clustered found = cluster(observations, items_, scale);
  return {.value = found.mean,
          .replicates = resampled_means(observations, found.mean),
          .items = found.items,
          .scale = scale,
          .spread = found.spread};
}

std::vector<Estimate> Resampler::quantiles(std::vector<Observation> observations,
                                           const Scale& scale,
                                           std::span<const double> probabilities) const {
  if (observations.empty()) return std::vector(probabilities.size(), Estimate{.items = 0});
  std::ranges::sort(observations, {}, &Observation::value);
  const auto sorted = std::make_shared<std::vector<double>>(observations.size());
  std::ranges::transform(observations, sorted->begin(), &Observation::value);
  const OrderStatistics order(*this, observations);
  std::vector<Estimate> estimates;
  std::vector<Observation> is_below = observations;
  for (const double probability : probabilities) {
    const double value = quantile(*sorted, probability);
    // Clustering costs a quantile what it costs the share of the observations below it.
    for (std::size_t i = 0; i < is_below.size(); ++i)
      is_below[i].value = (*sorted)[i] < value ? 1 : 0;
    const Clustered below = cluster(is_below, items_, kShare);
    Estimate estimate{.value = value, .items = below.items, .scale = scale};
    estimate.limits = [sorted, probability, size = below.spread.size](double alpha) {
      return quantile_interval(*sorted, probability, size, alpha);
    };
    for (std::size_t i = 0; i < resamples_; ++i)
      estimate.replicates.push_back(order.quantile(i, probability));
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
