#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kgprobe/base/yaml.h"
#include "kgprobe/pipeline/settings.h"

namespace kgprobe {

/// The commands that take a setting as a flag. `run` takes all but those that `policy` or `cache`
/// has to itself.
enum CommandSet : unsigned {
  kRunOnly = 0,
  kIndexCommand = 1U << 0U,
  kGroundCommand = 1U << 1U,
  kExtractPathsCommand = 1U << 2U,
  kScoreCommand = 1U << 3U,
  kStratifyCommand = 1U << 4U,
  kInterveneCommand = 1U << 5U,
  kReportCommand = 1U << 6U,
  kPromptsCommand = 1U << 7U,
  kDoctorCommand = 1U << 8U,
  kVaryCommand = 1U << 9U,
  kCompareCommand = 1U << 10U,
  kExplainCommand = 1U << 11U,
  kExportCommand = 1U << 12U,
  kPolicyCommand = 1U << 13U,
  kParaphraseCommand = 1U << 14U,
  kDistractCommand = 1U << 15U,
  kAugmentCommand = 1U << 16U,
  kSampleCommand = 1U << 17U,
  kStatusCommand = 1U << 18U,
  kFeaturesCommand = 1U << 19U,
  kMergeCommand = 1U << 20U,
  kCacheCommand = 1U << 21U,
  kNoSettings = 1U << 31U,  ///< For the commands that take none.
  kEveryCommand = ~0U,
};

/// A setting's value as it was written, in a config or on the command line.
struct GivenValue {
  YamlValue value;
  Path folder{};  ///< What its paths are relative to.
};

/// One setting, which is both a config key and a flag.
struct Setting {
  enum class Shape { kSwitch, kOne, kList };

  struct Binding {
    Shape shape = Shape::kOne;
    std::string hint{};  ///< What to write: "N", "FILE", "sum|mean".
    /// Throws InputError, saying what is wrong but not where.
    std::function<void(const GivenValue&)> assign;
    std::function<Json()> show;

    /// The only values that it takes, if the hint lists them; else empty.
    std::vector<std::string> words() const;
  };

  std::string key;
  unsigned commands = kEveryCommand;
  std::string help;
  Binding binding;
  std::string other_flags{};  ///< Beside the key's own, as in "-i,--input".

  /// "--max-statements"
  std::string flag() const;
};

/// Every setting, bound to the fields of `settings`, which must outlive the table.
std::vector<Setting> setting_table(Settings& settings);

}  // namespace kgprobe
