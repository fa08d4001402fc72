#include "base/quoted_cell.h"

#include <algorithm>

#include "kgprobe/base/strings.h"

namespace kgprobe {

std::optional<std::string> take_quoted_cell(std::string_view& rest, char separator) {
  constexpr auto kNone = std::string_view::npos;
  const auto open = rest.find_first_not_of(' ');
  if (open == kNone || rest[open] != '"') return std::nullopt;
  auto close = rest.find('"', open + 1);
  while (close != kNone && rest.substr(close + 1).starts_with('"'))
    close = rest.find('"', close + 2);
  if (close == kNone) return std::nullopt;
  const auto end = std::min(rest.find_first_not_of(' ', close + 1), rest.size());
  if (end < rest.size() && rest[end] != separator && rest[end] != '\n') return std::nullopt;
  std::string cell = replace_all(rest.substr(open + 1, close - open - 1), "\"\"", "\"");
  rest.remove_prefix(end);
  return cell;
}

}  // namespace kgprobe
