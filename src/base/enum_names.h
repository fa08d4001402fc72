#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace kgprobe {

/// `names` are in the order of the enumerators.
template <typename Enum, std::size_t Count>
constexpr std::string_view name_of(Enum value, const std::array<std::string_view, Count>& names) {
  return names.at(static_cast<std::size_t>(value));
}

}  // namespace kgprobe
