#pragma once

#include "analysis/claims.h"
#include "analysis/explorer.h"
#include "analysis/measure_choice.h"
#include "engine/study.h"
#include "plot/figure.h"
#include "report/table.h"
#include "studies/acceptance/report/unit.h"
#include "studies/kscope/report/regressions.h"
#include "studies/kscope/report/sampled_unit.h"

// A table has no section for a unit that lacks what it needs.
namespace kgprobe {

Table shares_table(const SampledUnit& unit);
Table transitions_table(const SampledUnit& unit);
Table success_table(const SampledUnit& unit);
/// Against the numbers of responses and of wordings.
Table status_stability_table(const SampledUnit& unit);

Table rewrites_table(const SampledUnit& unit);
Table rewrite_features_table(const SampledUnit& unit);
Table summary_checks_table(const SampledUnit& unit);

/// These two join the studies by model, data set, variant and question id.
Table status_by_band_table(SampledUnits units, Units scored);
Table acceptance_by_status_table(SampledUnits units, Units scored);

Table responses_table(const SampledUnit& unit);
Table troubles_table(const SampledUnit& unit);
Table sampling_settings_table(const SampledUnit& unit);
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

void offer_measures(std::vector<MeasureOffer>& offers, const SampledUnit& unit);
std::vector<std::string> method_of(const SampledUnit& unit);

/// Drawn from KScope's tables, so that the two always agree.
std::vector<plot::Figure> kscope_figures(std::span<const Table> tables);

/// The paper's figures beside these. `stability` is the report's own table of that.
Table kscope_published_table(SampledUnits units, Regressions regressions, const Table& stability);

// Paired differences in the statuses' shares, on the questions that have a status on both sides.
/// In each context that both have. Throws InputError if there is none.
std::vector<Table> compare_units(const SampledUnit& a, const SampledUnit& b);
/// Between two contexts. It has no section unless the unit has both.
Table compare_parts(const SampledUnit& unit, const std::string& a, const std::string& b);

std::unique_ptr<Analysis> analyse_statuses(const Settings& settings);
/// A question's status and responses in each context, under each model.
std::string explain_responses(std::span<const Record> records, const Settings& settings);
Exporter status_exporter();

/// Gives data/page/responses.js the same.
void explore(Explorer& explorer, const Record& record, const SampledResults::Added& read);

}  // namespace kgprobe
