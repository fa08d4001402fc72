#pragma once

#include <vector>

#include "studies/acceptance/report/unit.h"

// The study's tables; docs/report.md and docs/controls.md define them. A table has no section for a
// unit that lacks its conditions, except Tables 1 to 4, which say so.
namespace kgprobe {

/// Tables 1 to 4.
std::vector<Table> paper_tables(Units units);
/// Table 3 with a condition's statements in one prompt, beside the usual way.
Table joined_table(Units units);

Table decomposition_table(Units units);
Table noise_decomposition_table(Units units);
Table controls_table(Units units);

Table calibration_table(Units units);
Table features_table(Units units);
Table rivals_table(Units units);
Table contradictions_table(Units units);

Table retrieval_table(Units units);
Table retrieval_cutoff_table(Units units);

/// What lower precision, unlisted letters and a tolerance have cost.
Table error_table(Units units);
Table settings_table(Units units);
Table left_out_table(Units units);

/// `ours` are the units' `paper_tables`.
Table published_table(Units units, std::span<const Table> ours);

}  // namespace kgprobe
