#pragma once

#include <cmath>
#include <cstddef>
#include <span>

// Two-sided intervals that miss with a chance of `alpha`; docs/report.md has their coverage.
namespace kgprobe {

constexpr double kAlpha = 0.05;

struct Interval {
  double low = NAN;
  double high = NAN;
};

/// The values that one observation can take.
struct Scale {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  bool is_discrete = false;

  bool is_share() const { return is_discrete && high - low == 1; }
};
constexpr Scale kShare{0, 1, true};
constexpr Scale kShareChange{-1, 1, true};
constexpr Scale kProbability{0, 1};
constexpr Scale kProbabilityChange{-1, 1};
constexpr Scale kNonNegative{0, HUGE_VAL};
constexpr Scale kAnyNumber{};

/// How much a mean varies from sample to sample.
struct Spread {
  double variance = 0;
  double size = 0;  ///< How many independent observations it is worth.
  double skewness = 0;
};

double normal_critical_value(double alpha);
double student_critical_value(double alpha, std::size_t degrees);

/// How far the truth may lie from a mean towards values that are `reach` away, and that the sample
/// may have missed. For a share this is Wilson's score limit.
double score_margin(const Spread& spread, double reach, double critical_value);

Interval mean_interval(double mean, const Spread& spread, const Scale& scale, double alpha);

/// Two order statistics, as far out as for `size` independent values. An end that so few cannot
/// bound is infinite.
Interval quantile_interval(std::span<const double> sorted, double probability, double size,
                           double alpha);

}  // namespace kgprobe
