#pragma once

#include <array>
#include <vector>

#include "knowledge/planner.h"
#include "stats/stratified.h"

namespace kgprobe {

/// Decides, round by round, which of one question's planned statements to score. Without a
/// tolerance, the first round has them all. The rounds depend on nothing but this question's
/// scores.
class StatementSampler {
 public:
  StatementSampler(InterventionPlan plan, const StatementSampling& sampling);

  const InterventionPlan& plan() const { return plan_; }
  const StatementSampling& sampling() const { return sampling_; }

  /// Indices into the plan's statements, each of which must be given to `add` before the next
  /// round. Empty once every condition is within the tolerance.
  std::vector<std::size_t> next_round() const;
  void add(std::size_t statement, std::vector<double> probs);
  bool has(std::size_t statement) const { return !probs_[statement].empty(); }

  /// The statements that the condition's estimate rests on: its evidence, then its noise.
  std::vector<std::size_t> drawn(const PlannedCondition& condition) const;
  /// The condition has statements, and its first round has been added.
  MeanEstimate estimate(const PlannedCondition& condition) const;

 private:
  using Order = std::span<const std::size_t>;

  Order scored_start(Order order) const;
  std::array<std::size_t, 2> wanted_counts(const PlannedCondition& condition) const;

  InterventionPlan plan_;
  StatementSampling sampling_;
  std::vector<std::vector<double>> probs_;
};

}  // namespace kgprobe
