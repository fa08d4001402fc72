#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kgprobe/base/files.h"

namespace kgprobe {

struct Hash128 {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Hash128&) const = default;
  std::string hex() const;
};

/// XXH3 over a sequence of parts, which cannot run into each other. Cache keys, question ids and
/// seeded samples depend on these values, so they must never change.
class Hasher {
 public:
  Hasher& add(std::string_view text);
  Hasher& add(std::uint64_t number);
  Hasher& add(std::span<const std::int32_t> numbers);
  Hash128 finish() const;

 private:
  std::string bytes_;
};

std::uint64_t hash64(std::string_view text);
/// As of the parts joined into one text.
std::uint64_t hash64_joined(std::span<const std::string_view> parts);

/// A file's SHA-256 in hex. With a cache folder, the file is read again only after it has changed.
std::string file_sha256(const Path& path, const std::optional<Path>& cache_folder = std::nullopt);

/// The id that git, and so the Hugging Face Hub, gives a small file.
std::string file_git_id(const Path& path);

}  // namespace kgprobe
