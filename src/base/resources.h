#pragma once

#include <string_view>
#include <vector>

namespace kgprobe {

/// A file from data/, or a GPU kernel's source, that is compiled into the library, such as
/// "styles/phrases.yaml".
std::string_view resource(std::string_view name);
/// The names of those in a folder, such as "families/".
std::vector<std::string_view> resources_in(std::string_view folder);

}  // namespace kgprobe
