#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kgprobe/base/json.h"

namespace kgprobe {

/// As Json::parse, with the same exceptions, but faster. An object may come without its
/// `ignored_keys`, which then cost next to nothing.
Json parse_json_line(std::string_view line, std::span<const std::string> ignored_keys = {});

}  // namespace kgprobe
