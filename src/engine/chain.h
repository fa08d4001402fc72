#pragma once

#include "engine/settings.h"
#include "engine/study.h"

// Which stages a run has, and in what order.
namespace kgprobe {

using Studies = std::vector<const Study*>;
using Chain = std::vector<const Stage*>;

/// There must be one of that name.
const Study& study_named(std::string_view name);
Studies chosen_studies(const Settings& settings);
/// Chooses the study that suits the questions, if none is given, and has them read as it needs.
void settle_studies(Settings& settings);
bool has_scoring_study(const Settings& settings);

/// Each stage once, whether or not a run would have it.
Chain declared_stages();
/// Those that the settings call for, but for the `skipped`.
Chain chain_of(const Studies& studies, const Settings& settings,
               const std::set<std::string>& skipped = {});

/// One way of a run's probed model through the measures, with a folder of its own.
struct Branch {
  Run run;
  Studies studies;
  std::string suffix{};
};
std::vector<Branch> branches_of(const Run& run);

/// Lets each chosen study check the questions, and then the models. Returns the stages to skip.
std::set<std::string> check_run(const Run& run);

/// Chains the stages for each model, and writes a run folder.
void run_studies(const Settings& settings);
/// From the settings' input to their output.
void run_one_stage(const Stage& stage, Settings settings);

// A run's own chain, with runtimes that answer from the cache alone.
/// Counts its prompts and responses, and estimates their time from a short trial.
void dry_run(const Settings& settings);
void print_prompts(const Settings& settings);

Requirement graph_requirement();
Requirement variants_requirement();

/// `vary`, `ground`, `extract-paths` and `swap`, and then a study's own.
std::vector<Stage> after_shared_stages(std::vector<Stage> own);

/// The records that the stage starts from, when it is the first.
RecordStream open_input(const Stage& first, const Settings& settings);

}  // namespace kgprobe
