#pragma once

#include "kgprobe/pipeline/settings.h"

// One function for each subcommand. A file appears only when its command has succeeded.
namespace kgprobe {

void index_command(const Settings& settings);
void vary_command(const Settings& settings);
void ground_command(const Settings& settings);
void extract_paths_command(const Settings& settings);
void score_command(const Settings& settings);
void stratify_command(const Settings& settings);
void intervene_command(const Settings& settings);
void paraphrase_command(const Settings& settings);
void distract_command(const Settings& settings);
void augment_command(const Settings& settings);
void sample_command(const Settings& settings);
void status_command(const Settings& settings);
void features_command(const Settings& settings);
// These read the records of a study's last stage, from files or run folders.
void report_command(const Settings& settings);
/// Its two operands are runs, or models of the input.
void compare_command(const Settings& settings);
/// Its operand is a question's id.
void explain_command(const Settings& settings);
void export_command(const Settings& settings);
/// Fits a rule to such records or, with `policy_file`, answers questions by one.
void policy_command(const Settings& settings);

/// Chains the stages for each model, and writes a run folder.
void run_command(const Settings& settings);
/// Counts the prompts that `run_command` would score, and estimates its time from a short trial.
void dry_run_command(const Settings& settings);
/// Prints those prompts.
void prompts_command(const Settings& settings);

/// Describes the machine and the build, and whether each model can be used. It loads no weights.
void doctor_command(const Settings& settings);

/// Joins shards' files into one, or their run folders into one with its report.
void merge_command(const Settings& settings);
void cache_command(const Settings& settings);
// Each of these has one operand: a folder, which may be left out; a kind of schema; a shell.
void init_command(const Settings& settings);
void schema_command(const Settings& settings);
void completion_command(const Settings& settings);

/// Such as "0.1.0".
std::string version();

/// Call it before any command. Throws InputError if its output is one of its inputs, or a file that
/// kgprobe did not write.
void guard_user_files(const Settings& settings, const std::string& config_file);

}  // namespace kgprobe
