#pragma once

#include "engine/settings.h"

// A run's own chain, with runtimes that answer from the cache alone.
namespace kgprobe {

/// Counts its prompts and responses, and estimates their time from a short trial.
void dry_run(const Settings& settings);
void print_prompts(const Settings& settings);

}  // namespace kgprobe
