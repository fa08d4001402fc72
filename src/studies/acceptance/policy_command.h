#pragma once

#include "engine/settings.h"

namespace kgprobe {

/// Fits a rule to a run's records or, with `apply`, answers questions by one.
void policy_command(const Settings& settings);

}  // namespace kgprobe
