#pragma once

#include <string_view>

namespace kgprobe {

/// A file from data/, or a GPU kernel's source, that is compiled into the library, such as
/// "styles/phrases.yaml".
std::string_view resource(std::string_view name);

}  // namespace kgprobe
