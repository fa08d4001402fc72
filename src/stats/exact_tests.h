#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

namespace kgprobe {

/// P(X >= least) for X ~ Binomial(trials, 1/2).
double binomial_upper_tail(std::size_t least, std::size_t trials);

/// P(X >= least) for the number of marked items among `drawn` of `total`.
double hypergeometric_upper_tail(std::size_t least, std::size_t drawn, std::size_t marked,
                                 std::size_t total);

/// For a chi-square with one degree of freedom.
double chi_square_upper_tail(double statistic);

/// The multinomial test against equal probabilities. It remembers its work, so one thread at a time
/// may call it.
class UniformTest {
 public:
  /// Outcomes that differ only in their order count as one here.
  static constexpr double kMaxExactOutcomes = 5e6;
  static constexpr std::size_t kMonteCarloDraws = 50'000;

  /// The probability of all outcomes that are no likelier than these counts. Beyond
  /// kMaxExactOutcomes it is a Monte Carlo estimate, seeded by the total and the number of counts.
  double p_value(std::span<const std::size_t> counts);

 private:
  /// An outcome's sum of log-factorials, and the probability of that sum or a greater one.
  using Tail = std::vector<std::pair<double, double>>;
  using Size = std::pair<std::size_t, std::size_t>;

  std::map<Size, Tail> tails_;  ///< Empty for a size whose outcomes are walked anew each time.
  std::size_t kept_outcomes_ = 0;
  std::map<std::pair<Size, double>, double> walked_;
};

}  // namespace kgprobe
