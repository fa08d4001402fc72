#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "engine/settings.h"

namespace kgprobe {

/// What must hold for a stage to be in a run, or for a setting to have an effect.
struct Requirement {
  std::string what{};  ///< "`graph`"
  bool (*holds)(const Settings&) = nullptr;

  bool is_met(const Settings& settings) const { return holds == nullptr || holds(settings); }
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
    bool takes_one_word =
        false;                  ///< A list whose flag is repeated, so that operands may follow it.
    bool is_lasting = false;    ///< A later report on a run's folder takes it from that run.
    bool takes_labels = false;  ///< An item may be `{name: NAME, label: LABEL}`.

    /// The only values that it takes, if the hint lists them; else empty.
    std::vector<std::string> words() const;
  };

  std::string key;
  std::string topic;  ///< Shared by the settings that go together.
  std::string help;
  Binding binding;
  std::string other_flags{};  ///< Beside the key's own, as in "-i,--input".
  Requirement needs{};
  std::string study{};  ///< Empty if it is shared.

  /// Whether its key or its topic is among these words.
  bool is_among(std::string_view uses) const;
  /// "--max-statements"
  std::string flag() const;
  /// Its heading in the help.
  std::string group() const;
};

/// The shared settings and every study's, in their groups, bound to the fields of `settings`, which
/// must outlive the table.
std::vector<Setting> setting_table(Settings& settings);

}  // namespace kgprobe
