#pragma once

#include "engine/settings.h"

namespace kgprobe {

/// Throws InputError for a setting that differs from its default and cannot affect the run, unless
/// it could before flags overrode the config.
void refuse_idle_settings(Settings settings, const Settings& from_config);

}  // namespace kgprobe
