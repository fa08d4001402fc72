#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kgprobe {

constexpr std::string_view kIndexMagic = "kgprobe graph\n\x1a\xff";
constexpr std::uint64_t kIndexVersion = 1;

/// An index file is this header and then, little-endian and without gaps:
///
///     uint64 first_edge[concepts + 1]
///     uint64 name_start[concepts + relations + 1]
///     Edge   edges[edges]
///     char   names[]                  the terms, then the relations
struct IndexHeader {
  std::array<char, kIndexMagic.size()> magic{};
  std::uint64_t version = kIndexVersion;
  std::uint64_t checksum = 0;  ///< XXH3 of all that follows the header.
  std::uint64_t concepts = 0;
  std::uint64_t relations = 0;
  std::uint64_t edges = 0;
};

}  // namespace kgprobe
