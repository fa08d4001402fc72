#pragma once

#include <string>
#include <vector>

#include "model/config_reader.h"

namespace kgprobe {

/// How one `model_type` words its config and names its tensors: a file in data/families, whose
/// README lists the settings and the tensors' roles.
class Family {
 public:
  /// Of all the families, in order.
  static std::vector<std::string> model_types();

  explicit Family(const std::string& model_type);

  /// The config's values under the settings' names. Its messages name the config's own keys.
  /// Throws InputError if the config is for another task, or turns on what the family refuses.
  ConfigReader settings(const ConfigReader& config) const;

  /// Of tensors, without a prefix. Empty if the family has none in that role.
  std::string tensor(const std::string& role) const;
  bool has(const std::string& role) const { return !tensor(role).empty(); }
  /// Writers differ in these, so there may be several to try.
  std::vector<std::string> prefixes() const { return description_.at("prefixes"); }
  std::vector<std::string> heads() const { return description_.at("heads"); }

 private:
  Json description_;
};

}  // namespace kgprobe
