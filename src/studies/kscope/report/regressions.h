#pragma once

#include "studies/kscope/attribution.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/settings.h"

namespace kgprobe {

constexpr std::size_t kTopFeatures = 5;

/// One unit's questions that have the same status without context.
struct Regression {
  const SampledUnit* unit = nullptr;
  Status start = Status::kAbsent;
  std::vector<std::size_t> features{};              ///< Those that most of its questions have.
  std::vector<const SampledQuestion*> questions{};  ///< Those that have all of these.
  std::size_t incomplete = 0;                       ///< How many others there are.
  std::size_t successes = 0;
  std::optional<Attribution> fit{};
  std::string left_out{};  ///< Why it ranks no features; empty if it is kept.
  /// For each of its features, from 1 for the most important.
  std::vector<std::size_t> ranks{};
  /// For each of them, the others that it is so correlated with that its rank means little.
  std::vector<std::vector<std::string>> doubles{};

  bool is_kept() const { return left_out.empty(); }
  bool has_on_top(std::size_t feature) const;
};

using Regressions = std::span<const Regression>;

/// For each unit with features and each status. The units must outlive them.
std::vector<Regression> fit_regressions(SampledUnits units, KeepModels keep);

/// For each feature, the share of the status's kept models that have it in their top five; NaN if
/// there are none. Unless `times` is empty, it says how often each regression counts.
std::vector<double> top_shares(Regressions regressions, Status start,
                               std::span<const std::size_t> times = {});

struct RankAgreement {
  Status first;
  Status second;
  double rho;  ///< Spearman's, between their `top_shares`; NaN if either has none.
};
/// For each pair of statuses.
std::vector<RankAgreement> rank_agreements(Regressions regressions,
                                           std::span<const std::size_t> times = {});

/// The section for what is pooled over all the units.
TableSection& add_pooled_section(Table& table, Regressions regressions);

Table regressions_table(Regressions regressions);
Table importances_table(Regressions regressions);
Table top_five_table(Regressions regressions);
Table rank_correlations_table(Regressions regressions);
/// Each question's part in its regression, so that anyone can fit it again.
std::string splits_csv(Regressions regressions);

}  // namespace kgprobe
