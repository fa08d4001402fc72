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

/// For JSON that is valid, but too large.
class JsonLimitError : public Json::exception {
 public:
  explicit JsonLimitError(const std::string& problem)
      : Json::exception(0, ("] " + problem).c_str()) {}
};

/// Throws JsonLimitError beyond kMaxJsonDepth or kMaxJsonValues. Parsing takes any depth, but
/// copying and writing would overflow the stack.
std::string_view checked_for_depth(std::string_view json);

/// Follows JSON a character at a time, far enough to tell where an object ends.
struct JsonNesting {
  std::size_t depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;

  void pass(char character);
};

/// As Json::parse, with the same exceptions, but faster.
Json parse_json_line(std::string_view line, const UnparsedKeys& unparsed = {});

}  // namespace kgprobe
