#pragma once

#include "analysis/claims.h"
#include "analysis/comparison.h"
#include "analysis/measure_choice.h"
#include "plot/figure.h"
#include "report/table.h"
#include "studies/acceptance/report/unit.h"
#include "studies/kscope/report/regressions.h"
#include "studies/kscope/report/sampled_unit.h"

// A table has no section for a unit that lacks what it needs.
namespace kgprobe {

Table shares_table(SampledUnits units);
Table transitions_table(SampledUnits units);
Table success_table(SampledUnits units);
/// Against the numbers of responses and of wordings.
Table status_stability_table(SampledUnits units);

Table rewrites_table(SampledUnits units);
Table rewrite_features_table(SampledUnits units);
Table summary_checks_table(SampledUnits units);

/// These two join the studies by model, data set, variant and question id.
Table status_by_band_table(SampledUnits units, Units scored);
Table acceptance_by_status_table(SampledUnits units, Units scored);

Table responses_table(SampledUnits units);
Table troubles_table(SampledUnits units);
Table sampling_settings_table(SampledUnits units);
/// A CSV row for each unit, question and context.
std::string statuses_csv(SampledUnits units);

// The claims of KScope's paper, always in the same order.
/// Those about one unit. The ones that compare models or answer forms find its partner in `units`.
Claims test_claims(const SampledUnit& unit, SampledUnits units);
/// Those about the features, with the kept regressions as the resampled items.
Claims test_claims(Regressions regressions);

/// Each unit's, and then those about the features.
TestedClaims test_claims(SampledUnits units, Regressions regressions);

Table kscope_claims_table(SampledUnits units, Regressions regressions, const TestedClaims& claims);

std::vector<Findings> find_in(SampledUnits units, Regressions regressions,
                              const TestedClaims& claims);

std::vector<MeasureOffer> offer_measures(SampledUnits units);
std::vector<std::string> describe_methods(SampledUnits units);

/// Drawn from KScope's tables, so that the two always agree.
std::vector<plot::Figure> kscope_figures(std::span<const Table> tables);

/// The paper's figures beside these. `stability` is the report's own table of that.
Table kscope_published_table(SampledUnits units, Regressions regressions, const Table& stability);

// Paired differences in the statuses' shares, on the questions that have a status on both sides.
/// In each context that both have. Throws InputError if the units cannot be paired.
std::vector<Table> compare_units(const std::vector<const SampledUnit*>& a,
                                 const std::vector<const SampledUnit*>& b);
/// Within each unit. Nothing if none has both.
std::vector<Table> compare_parts(SampledUnits units, const std::string& a, const std::string& b);

}  // namespace kgprobe
