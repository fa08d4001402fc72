#pragma once

#include <string>

#include "engine/settings.h"
#include "studies/acceptance/report/policy.h"

namespace kgprobe {

constexpr const char* kPolicyFile = "rule.json";

/// A fitted rule, with the settings of the records that it was fitted on.
struct SavedRule {
  PolicyRule rule;
  Json settings;
};

/// The rules of the units that are not variants of another.
std::string policy_file_text(Units units, std::span<const PolicyRule> rules);

/// The file's only rule, or else the one for the settings' model.
/// Throws InputError if there is not exactly one.
SavedRule read_rule(const Path& file, const Settings& settings);

/// Fills in the prompt and sampling settings that are not given, as they were when it was fitted.
Settings with_fitted_settings(Settings settings, const SavedRule& saved, const Path& file);

}  // namespace kgprobe
