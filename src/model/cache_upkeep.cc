#include "model/cache_upkeep.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <map>

#include "base/lists.h"
#include "base/output_file.h"
#include "kgprobe/base/error.h"
#include "model/cache_database.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

// Beside a cache, and so on a disk where SQLite works.
struct ScratchFolder {
  explicit ScratchFolder(const Path& cache)
      : path(fs::absolute(cache) / fmt::format("scratch-{}", getpid())) {
    fs::remove_all(path);
    fs::create_directories(path);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  Path path;
};

}  // namespace

std::vector<CachedModel> list_cached_models(const Path& folder) {
  if (!fs::exists(folder / kCacheFile)) return {};
  const CacheDatabase database =
      is_writable_cache(folder) ? CacheDatabase(folder) : CacheDatabase::read_only(folder);
  std::map<std::string, CachedModel> by_name;
  for (const std::string_view table : kCacheTables) {
    const auto query =
        database.prepare(fmt::format("SELECT coalesce(name, ''), count(*), sum(length(key) + "
                                     "length(value)), max({} - min(day), 0) FROM {} "
                                     "LEFT JOIN models ON model = id GROUP BY 1",
                                     today_in_days(), table));
    const auto number = [&](int column) {
      return static_cast<std::size_t>(sqlite3_column_int64(query.get(), column));
    };
    while (database.step(query)) {
      const std::string name = reinterpret_cast<const char*>(sqlite3_column_text(query.get(), 0));
      CachedModel& model = by_name.try_emplace(name, CachedModel{name}).first->second;
      (table == "scores" ? model.scores : model.replies) = number(1);
      model.bytes += number(2);
      model.oldest_days = std::max(model.oldest_days, number(3));
    }
  }
  return mapped(by_name, [](auto& entry) { return std::move(entry.second); });
}

void prune_cache(const Path& folder, const std::optional<std::string>& model,
                 std::optional<std::size_t> days) {
  const CacheDatabase database(folder);
  const std::vector<std::string> names(model ? 1 : 0, model.value_or(""));
  for (const char* table : kCacheTables) {
    database.step(database.prepare(
        fmt::format(
            "DELETE FROM {} WHERE {} AND {}", table,
            model ? "model IN (SELECT id FROM models WHERE name = ?)" : "TRUE",
            days ? fmt::format("day <= {}", today_in_days() - static_cast<std::int64_t>(*days))
                 : "TRUE"),
        names));
  }
  database.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

void merge_cache(const Path& folder, const Path& other) {
  if (!fs::exists(other / kCacheFile))
    throw InputError(
        fmt::format("{} has no {}; name a cache's folder", other.string(), kCacheFile));
  // By way of a copy, which can be brought up to this version, and is not on a shared file system.
  const ScratchFolder scratch(folder);
  for (const std::string ending : {"", "-wal"}) {
    const std::string name = kCacheFile + ending;
    if (fs::exists(other / name)) write_file(scratch.path / name, MappedFile(other / name).bytes());
  }
  list_cached_models(scratch.path);
  const CacheDatabase database(folder);
  const std::string file = scratch.path / kCacheFile;
  database.step(database.prepare("ATTACH ? AS other", {&file, 1}));
  for (const char* table : {"models", kCacheTables[0], kCacheTables[1]}) {
    database.execute(fmt::format("INSERT OR IGNORE INTO main.{0} SELECT * FROM other.{0}", table));
  }
}

void copy_cache(const Path& folder, const Path& target) {
  if (fs::exists(target) && fs::exists(folder) && fs::equivalent(folder, target))
    throw InputError("that is the cache itself; name another folder");
  if (const Path file = target / kCacheFile;
      fs::exists(file) && !MappedFile(file).bytes().starts_with("SQLite format 3"))
    throw InputError(file.string() + " is not a cache; move it, or name another folder");
  const ScratchFolder scratch(folder);
  const CacheDatabase database(folder);
  const std::string file = scratch.path / kCacheFile;
  database.step(database.prepare("VACUUM INTO ?", {&file, 1}));
  write_file(target / kCacheFile, MappedFile(file).bytes());
}

}  // namespace kgprobe
