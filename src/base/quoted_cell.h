#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kgprobe {

/// If `rest` starts with a whole cell in spreadsheet quotes, returns its text and moves on to the
/// separator, the newline or the end that follows it.
std::optional<std::string> take_quoted_cell(std::string_view& rest, char separator);

}  // namespace kgprobe
