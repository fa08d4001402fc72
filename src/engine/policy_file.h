#pragma once

#include <string>

#include "base/log.h"
#include "engine/settings.h"

namespace kgprobe {

constexpr const char* kPolicyFile = "rule.json";

struct FittedPolicy {
  Table table;
  /// One for each unit that is no variant of another, with its `settings`.
  Json rules = Json::array();
};

std::string policy_file_text(const std::string& study, const Json& rules);

struct SavedRule {
  Path file;
  std::string study;
  Json rule;
  Json settings;  ///< Of the records that it was fitted on.

  [[noreturn]] void reject() const;
  /// Warns once if the record was made with other settings than these, in those fields.
  void compare_with(const Record& record, std::initializer_list<const char*> fields,
                    Notices& notices) const;
};

/// The file's only rule, or else the one for the settings' model.
/// Throws InputError if there is not exactly one.
SavedRule read_rule(const Path& file, const Settings& settings);

/// Fills in the prompt and sampling settings that are not given, as they were when it was fitted.
Settings with_fitted_settings(Settings settings, const SavedRule& saved);

}  // namespace kgprobe
