#pragma once

#include "engine/study.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

std::unique_ptr<Analysis> analyse_scores(const Settings& settings);
/// Those of this study's analysis, if it is among them.
Units scored_units_in(std::span<const std::unique_ptr<Analysis>> analyses);

/// A question's base distribution, and how each condition and statement moved it, under each model.
std::string explain_scores(std::span<const Record> records, const Settings& settings);
/// It also rounds the scores.
Exporter score_exporter();

}  // namespace kgprobe
