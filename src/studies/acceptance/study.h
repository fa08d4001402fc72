#pragma once

#include "engine/study.h"
#include "studies/acceptance/fields.h"

// The study's stages. A runtime must outlive the stream.
namespace kgprobe {

Study acceptance_study();
std::vector<Setting> acceptance_settings(Settings& settings);

/// Adds `model` and `base`.
RecordStream score(RecordStream input, Runtime& runtime, const PromptOptions& options);
/// Adds `band`, `band_edges`, `confidence` and `ranking`.
RecordStream stratify(RecordStream input, const BandEdges& edges);
/// Adds `intervention`, `statements` and `conditions`. A lift means something only against a base
/// from the same model and settings. So options that are unset follow each record's `model`, and a
/// record that was scored otherwise is refused.
RecordStream intervene(RecordStream input, Runtime& runtime, const PromptOptions& options,
                       Planner planner);

/// Passes the records on, and gives the run's preview what `score` and `intervene` would put to the
/// model. The scores that are cached settle the ranks, and what a tolerance draws.
RecordStream preview_scoring(RecordStream records, const Run& run);
FittedPolicy fit_evidence_policy(RecordSource& records, const Settings& settings);
RecordStream apply_evidence_policy(const SavedRule& saved, const Run& run);

}  // namespace kgprobe
