#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/files.h"

// Each takes a cache's folder, and is safe while runs on this machine are using it.
namespace kgprobe {

struct CachedModel {
  std::string name;
  std::size_t scores = 0;
  std::size_t replies = 0;
  std::size_t bytes = 0;  ///< Of their keys and values.
  std::size_t oldest_days = 0;
};

std::vector<CachedModel> list_cached_models(const Path& folder);

/// Deletes what is that model's and at least that old; one left out is no condition.
void prune_cache(const Path& folder, const std::optional<std::string>& model,
                 std::optional<std::size_t> days);

/// Adds what another cache has. Nothing may be writing to that one.
void merge_cache(const Path& folder, const Path& other);
/// Writes a whole copy into another folder, with no SQLite at work there.
void copy_cache(const Path& folder, const Path& target);

}  // namespace kgprobe
