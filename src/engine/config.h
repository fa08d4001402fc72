#pragma once

#include <set>
#include <span>

#include "engine/setting_table.h"

namespace kgprobe {

/// Sets the config's values, and returns their keys. Its paths are relative to its own folder.
/// Throws InputError, naming the line, for an unknown key or a bad value.
std::set<std::string> apply_config(const Path& file, Settings& settings);

/// Sets one value. Throws InputError that starts with where it was written.
void apply_setting(const Setting& setting, const GivenValue& given);

/// Sets it as the runs among the inputs had it. Throws InputError if they differ.
void take_from_runs(const Setting& setting, std::span<const std::string> inputs);

/// Throws InputError for a setting that differs from its default and cannot affect the run, unless
/// it could before flags overrode the config.
void refuse_idle_settings(Settings settings, const Settings& from_config);

/// Every setting by its config key. Null stands for a default that depends on the model or machine.
Json describe_settings(Settings settings);

}  // namespace kgprobe
