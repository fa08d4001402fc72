#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "kgprobe/base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kgprobe {

constexpr const char* kCacheFile = "scores.sqlite";
/// Each has a key, a value, a checksum, the model's id in `models`, and the day it was stored.
constexpr auto kCacheTables = std::to_array<const char*>({"scores", "replies"});

class DamagedCache : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cache's SQLite file, in this release's layout. For one thread at a time.
class CacheDatabase {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  /// Without a folder, it lasts only as long as this object. One too damaged to open is emptied.
  explicit CacheDatabase(const std::optional<Path>& folder);
  /// For a cache that is there, and that this user may not write.
  static CacheDatabase read_only(const Path& folder);
  /// Another connection to its file, which must have a folder. Any thread may call this.
  CacheDatabase connect_again() const;

  /// These throw DamagedCache, or std::runtime_error for any other failure.
  void check(int status) const;
  void execute(const std::string& sql) const;
  /// Binds the texts to its first parameters.
  Statement prepare(const std::string& sql, std::span<const std::string> texts = {}) const;
  /// Whether there is a row.
  bool step(const Statement& statement) const;
  void roll_back() const;

  /// Empties it in place, which is safe while others have it open, and says so.
  void start_anew() const;

 private:
  CacheDatabase() = default;

  void open(int flags);
  int read_version() const;
  void create_schema() const;

  std::string file_name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, nullptr};
};

/// Whether this user may write the cache in that folder, or create one.
bool is_writable_cache(const Path& folder);

/// Since 1970.
std::int64_t today_in_days();

}  // namespace kgprobe
