#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/json.h"

namespace kgprobe {

/// Keys of an object that need not be parsed, which takes most of the time.
struct UnparsedKeys {
  std::vector<std::string> dropped{};
  std::vector<std::string> as_text{};  ///< Each value may come as a string that holds its JSON.
};

/// As Json::parse, with the same exceptions, but faster.
Json parse_json_line(std::string_view line, const UnparsedKeys& unparsed = {});

}  // namespace kgprobe
