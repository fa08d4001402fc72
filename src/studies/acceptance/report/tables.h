#pragma once

#include <vector>

#include "analysis/claims.h"
#include "analysis/comparison.h"
#include "analysis/measure_choice.h"
#include "base/output_file.h"
#include "engine/study.h"
#include "plot/figure.h"
#include "studies/acceptance/report/unit.h"

// The study's tables; docs/report.md and docs/controls.md define them. A table has no section for a
// unit that lacks its conditions, except Tables 1 to 4, which say so.
namespace kgprobe {

/// Tables 1 to 4.
std::vector<Table> paper_tables(Units units);
/// Table 3 with a condition's statements in one prompt, beside the usual way.
Table joined_table(Units units);

Table decomposition_table(const Unit& unit);
Table noise_decomposition_table(const Unit& unit);
Table controls_table(const Unit& unit);

Table calibration_table(const Unit& unit);
Table features_table(const Unit& unit);
Table rivals_table(const Unit& unit);
Table contradictions_table(const Unit& unit);

Table retrieval_table(const Unit& unit);
Table retrieval_cutoff_table(const Unit& unit);

/// What lower precision, unlisted letters and a tolerance have cost.
Table error_table(const Unit& unit);
Table settings_table(const Unit& unit);
Table left_out_table(const Unit& unit);

/// `ours` are the units' `paper_tables`.
Table published_table(Units units, std::span<const Table> ours);

/// Every claim of the paper, always in the same order.
Claims test_claims(const Unit& unit);
TestedClaims test_claims(Units units);
Table claims_table(Units units, const TestedClaims& claims);

/// A variant beside its original, on the questions of both.
struct VariantResult {
  struct ClaimVerdicts {
    std::size_t place = 0;  ///< Among the claims.
    std::string text;
    Verdict was{};
    Verdict now{};
  };

  std::string name;
  std::size_t questions = 0;
  Estimate band_kept;
  Estimate top_kept;
  Estimate accuracy;
  Estimate accuracy_change;
  std::vector<ClaimVerdicts> claims{};
};

/// One unit's variants.
using Stability = std::vector<VariantResult>;

/// For each unit, with the claims tested at `alpha`.
std::vector<Stability> measure_stability(Units units, double alpha);

Table stability_table(Units units, std::span<const Stability> stability);
Table claim_stability_table(Units units, std::span<const Stability> stability);
void add_stability(Findings& findings, const Stability& variants);
void add_claim_stability(Findings& findings, const Stability& variants);

/// For each unit but the variants of another. A headline says which part
/// of the lift dominates, and is empty without the controls.
std::vector<Findings> find_in(Units units, const TestedClaims& claims,
                              std::span<const Stability> stability);

void offer_measures(std::vector<MeasureOffer>& offers, const Unit& unit);
std::vector<std::string> method_of(const Unit& unit);

/// Every figure of the study. One has no panels if no unit has its conditions. Variants are left
/// out where their original is there.
std::vector<plot::Figure> study_figures(Units units);

/// A CSV row for each unit, question and condition, the base among them.
void write_tidy_csv(Units units, OutputFile& file);

/// Paired differences, B less A, on the questions and the conditions that the two share: one table
/// over all bands, and one of every number in Tables 1 to 4.
std::vector<Table> compare_units(const Unit& a, const Unit& b);
/// Between two conditions or two retrievers. It has no section unless the unit has both.
Table compare_parts(const Unit& unit, const std::string& a, const std::string& b);

std::unique_ptr<Analysis> analyse_scores(const Settings& settings);
/// Those of this study's analysis, if it is among them.
Units scored_units_in(std::span<const std::unique_ptr<Analysis>> analyses);

/// A question's base distribution, and how each condition and statement moved it, under each model.
std::string explain_scores(std::span<const Record> records, const Settings& settings);
/// It also rounds the scores.
Exporter score_exporter();

}  // namespace kgprobe
