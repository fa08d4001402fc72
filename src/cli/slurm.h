#pragma once

#include "engine/settings.h"

namespace kgprobe {

/// Submits the run as a job array of shards, and a job that merges them once all have succeeded.
/// The jobs repeat the command line, in this folder.
void submit_to_slurm(const Settings& settings);

}  // namespace kgprobe
