#include "studies/acceptance/statement_sampler.h"

#include <algorithm>
#include <set>

namespace kgprobe {
namespace {

// Its evidence and its noise, which are sampled apart.
std::array<std::span<const std::size_t>, 2> strata_of(const PlannedCondition& condition) {
  const std::span all(condition.statements);
  return {all.first(condition.evidence_count), all.subspan(condition.evidence_count)};
}

}  // namespace

StatementSampler::StatementSampler(InterventionPlan plan, const StatementSampling& sampling)
    : plan_(std::move(plan)), sampling_(sampling), probs_(plan_.statements.size()) {}

void StatementSampler::add(std::size_t statement, std::vector<double> probs) {
  probs_[statement] = std::move(probs);
}

// Any start of a random order is a random sample, so what another condition paid for counts too.
StatementSampler::Order StatementSampler::scored_start(Order order) const {
  return {order.begin(), std::ranges::find_if(order, [&](std::size_t one) { return !has(one); })};
}

std::array<std::size_t, 2> StatementSampler::wanted_counts(
    const PlannedCondition& condition) const {
  const auto strata = strata_of(condition);
  if (!sampling_.tolerance || condition.ignores_tolerance) {
    return {strata[0].size(), strata[1].size()};
  }
  std::array<std::size_t, 2> counts{};
  bool has_minimum = !condition.statements.empty();
  for (std::size_t i = 0; i < strata.size(); ++i) {
    counts[i] = std::min(sampling_.min_statements, strata[i].size());
    has_minimum &= scored_start(strata[i]).size() >= counts[i];
  }
  if (!has_minimum) return counts;

  if (const MeanEstimate now = estimate(condition); now.standard_error() >= *sampling_.tolerance) {
    // Growing by a share keeps the rounds few under a tight tolerance.
    constexpr std::size_t kGrowthDivisor = 8;
    const Order order = strata[now.noisiest_stratum];
    const std::size_t scored = scored_start(order).size();
    counts[now.noisiest_stratum] = std::min(scored + 1 + (scored / kGrowthDivisor), order.size());
  }
  return counts;
}

std::vector<std::size_t> StatementSampler::next_round() const {
  std::set<std::size_t> round;
  for (const PlannedCondition& condition : plan_.conditions) {
    const auto strata = strata_of(condition);
    const auto counts = wanted_counts(condition);
    for (std::size_t i = 0; i < strata.size(); ++i) {
      for (const std::size_t statement : strata[i].first(counts[i])) {
        if (!has(statement)) round.insert(statement);
      }
    }
  }
  return {round.begin(), round.end()};
}

std::vector<std::size_t> StatementSampler::drawn(const PlannedCondition& condition) const {
  std::vector<std::size_t> statements;
  for (const Order order : strata_of(condition)) {
    std::ranges::copy(scored_start(order), std::back_inserter(statements));
  }
  return statements;
}

MeanEstimate StatementSampler::estimate(const PlannedCondition& condition) const {
  std::vector<Stratum> strata;
  std::size_t choices = 0;
  for (const Order order : strata_of(condition)) {
    Stratum& stratum = strata.emplace_back(Stratum{.sample = {}, .size = order.size()});
    for (const std::size_t statement : scored_start(order)) {
      choices = stratum.sample.emplace_back(probs_[statement]).size();
    }
  }
  return estimate_mean(strata, choices);
}

}  // namespace kgprobe
