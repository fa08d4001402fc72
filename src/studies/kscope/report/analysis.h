#pragma once

#include "analysis/explorer.h"
#include "engine/study.h"
#include "studies/kscope/report/sampled_results.h"

namespace kgprobe {

std::unique_ptr<Analysis> analyse_statuses(const Settings& settings);
/// A question's status and responses in each context, under each model.
std::string explain_responses(std::span<const Record> records, const Settings& settings);
Exporter status_exporter();

/// These two give data/page/responses.js the same.
void explore(Explorer& explorer, const Record& record, const SampledResults::Added& read);
std::string explorer_html(const Explorer& explorer, SampledUnits units);

}  // namespace kgprobe
