#pragma once

#include <array>
#include <map>

#include "engine/runner.h"
#include "studies/kscope/writer.h"

namespace kgprobe {

/// The paper's four, and a summary that sees the question but has no constraints.
constexpr auto kAugmentationNames =
    std::to_array<std::string_view>({"credibility", "naive", "constrained", "combined", "aware"});

struct AugmentOptions {
  std::string context = "gold";
  std::vector<std::string> built_in{kAugmentationNames.begin(), kAugmentationNames.end()};
  /// By name, prompts with {context} and perhaps {question}.
  std::map<std::string, std::string> rewrites{};

  bool operator==(const AugmentOptions&) const = default;
  bool is_empty() const { return built_in.empty() && rewrites.empty(); }
  /// The built-in ones, and then the user's.
  std::vector<std::string> names() const;
  /// The context that a rewrite becomes: "gold+naive".
  std::string context_for(const std::string& name) const { return context + '+' + name; }
};

/// Throws InputError for a built-in name, or unless the text is such a prompt.
void check_rewrite(const std::string& name, const std::string& prompt);

/// Adds further `contexts`, such as "gold+naive", and `augmentation`. One of that name that the
/// user wrote stays.
RecordChange augment(const std::shared_ptr<Writer>& writer, const AugmentOptions& options);

}  // namespace kgprobe
