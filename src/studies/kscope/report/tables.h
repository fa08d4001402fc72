#pragma once

#include "studies/acceptance/report/unit.h"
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

}  // namespace kgprobe
