#pragma once

#include "engine/settings.h"

// The commands that are no study's. A file appears only when its command has succeeded.
namespace kgprobe {

// These read the records of a study's last stage, from files or run folders.
void report_command(const Settings& settings);
/// Its two operands are runs, or parts of the input.
void compare_command(const Settings& settings);
/// Its operand is a question's id.
void explain_command(const Settings& settings);
void export_command(const Settings& settings);
/// Fits a rule to those or, with `apply`, answers questions by one.
void policy_command(const Settings& settings);

/// Submits the run as a job array of shards, and a job that merges them once all have succeeded.
/// The jobs repeat the command line, in this folder.
void submit_to_slurm(const Settings& settings);

/// Describes the machine and the build, and whether each model can be used. It loads no weights.
void doctor_command(const Settings& settings);
/// Joins shards' files into one, or their run folders into one with its report.
void merge_command(const Settings& settings);
void cache_command(const Settings& settings);
// Each of these has one operand: a folder, which may be left out; a kind of schema; a shell.
void init_command(const Settings& settings);
void schema_command(const Settings& settings);
void completion_command(const Settings& settings);

}  // namespace kgprobe
