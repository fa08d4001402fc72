#pragma once

#include <map>
#include <string>
#include <vector>

#include "dataset/record.h"
#include "report/table.h"

namespace kgprobe {

/// Sorts either study's records into units, and checks that none is missing or repeated.
class UnitRegister {
 public:
  /// With sorted keys, since tools such as jq reorder them. They have a "name".
  using Settings = nlohmann::json;

  /// Returns the record's unit, numbered in order of first appearance. `setup` is the part of the
  /// settings that all the records of one run share. Throws InputError for a repeated question.
  std::size_t add(const Record& record, const Settings& settings, const Settings& setup);

  std::size_t size() const { return groups_.size(); }
  const Settings& settings(std::size_t unit) const { return groups_[unit].settings; }
  /// The number of its setup.
  std::size_t setup(std::size_t unit) const { return groups_[unit].setup; }
  /// For a variant, the unit that it varies, if that is there.
  std::optional<std::size_t> original(std::size_t unit) const;
  /// When a stage of a pipe dies, the later ones see a clean end of input; so an incomplete set is
  /// an InputError unless it `may_be_partial`.
  UnitName name(std::size_t unit, bool may_be_partial) const;

 private:
  struct Setup {
    Settings settings;
    /// For each `of`, and for shards their inputs, how often each `index` came.
    std::map<std::pair<std::size_t, std::string>, std::map<std::size_t, std::size_t>> arrivals{};
  };

  struct Group {
    std::size_t setup = 0;
    Settings settings;
    std::string dataset;
    std::string variant;
    std::map<std::string, std::string> origins{};  ///< By question id.
  };

  std::string label_of(const Group& group) const;
  static std::string shortfall_of(const Setup& setup);

  std::vector<Setup> setups_;
  std::vector<Group> groups_;
};

/// Whether the setting is a prompt's wording, which one run's variants may change.
inline bool is_template_setting(const std::string& key) { return key.ends_with("_template"); }

}  // namespace kgprobe
