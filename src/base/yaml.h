#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kgprobe {

/// A YAML value with its scalars left as text, so that the reader of each decides its type.
struct YamlValue {
  enum class Kind { kNull, kText, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key{};    ///< Its key, if it is in a map.
  std::string where{};  ///< "exp.yaml, line 3"
  std::string text{};
  std::vector<YamlValue> items{};
};

/// What true, yes, on and 1 or their opposites mean, in any case.
std::optional<bool> parse_truth(const std::string& text);

/// Parses one document whose top is a map. Throws InputError for bad syntax or a repeated key.
YamlValue parse_yaml_map(const std::string& text, const std::string& file_name);

}  // namespace kgprobe
