#include "model/cache_database.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "base/log.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr int kCacheVersion = 2;
constexpr int kBusyMilliseconds = 120'000;

}  // namespace

std::int64_t today_in_days() {
  return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

CacheDatabase::CacheDatabase(const std::optional<Path>& folder)
    : file_name_(folder ? std::filesystem::absolute(*folder / kCacheFile).string() : "") {
  // SQLite does not wait for its own lock while switching a new file to write-ahead logging.
  std::optional<FileLock> lock;
  if (folder) lock.emplace(*folder / "scores.lock");

  open(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  try {
    create_schema();
  } catch (const DamagedCache&) {
    start_anew();
  }
}

bool is_writable_cache(const Path& folder) {
  Path nearest = std::filesystem::absolute(folder);
  while (access(nearest.c_str(), F_OK) != 0) nearest = nearest.parent_path();
  return std::ranges::all_of(
      std::array{nearest, folder / kCacheFile, folder / "scores.lock"}, [](const Path& path) {
        return access(path.c_str(), W_OK) == 0 || errno == ENOENT || errno == ENOTDIR;
      });
}

CacheDatabase CacheDatabase::read_only(const Path& folder) {
  CacheDatabase database;
  const std::string file = std::filesystem::absolute(folder / kCacheFile);
  database.file_name_ = "file:";
  for (const char one : file)
    database.file_name_ +=
        contains("%?#", {&one, 1}) ? fmt::format("%{:02x}", one) : std::string(1, one);
  // With no log beside it, SQLite would have to create one even to read.
  if (!std::filesystem::exists(file + "-wal")) database.file_name_ += "?immutable=1";
  database.open(SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  database.file_name_ = file;
  database.read_version();
  return database;
}

CacheDatabase CacheDatabase::connect_again() const {
  CacheDatabase other;
  other.file_name_ = file_name_;
  other.open(SQLITE_OPEN_READWRITE);
  return other;
}

void CacheDatabase::open(int flags) {
  sqlite3* database = nullptr;
  // "" is a temporary file.
  const int status =
      sqlite3_open_v2(file_name_.c_str(), &database, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  database_ = {database, sqlite3_close};
  check(status);
  sqlite3_busy_timeout(database, kBusyMilliseconds);
}

int CacheDatabase::read_version() const {
  int version = 0;
  if (const Statement query = prepare("PRAGMA user_version"); step(query))
    version = sqlite3_column_int(query.get(), 0);
  if (version > kCacheVersion) {
    throw InputError(fmt::format(
        "{} has version {}, and this kgprobe reads {}; upgrade it, or use another --cache-dir",
        file_name_, version, kCacheVersion));
  }
  return version;
}

void CacheDatabase::create_schema() const {
  const int version = read_version();
  execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  if (version == kCacheVersion) {
    prepare("SELECT name FROM models");  // Reads the schema, which may be the damaged part.
    return;
  }
  if (version != 0) throw DamagedCache(file_name_);
  constexpr const char* kColumns =
      "key BLOB PRIMARY KEY, value BLOB, checksum INTEGER, model INTEGER, day INTEGER";
  execute(
      fmt::format("BEGIN IMMEDIATE; CREATE TABLE models (id INTEGER PRIMARY KEY, name TEXT);"
                  "CREATE TABLE scores ({0}) WITHOUT ROWID; CREATE TABLE replies ({0});"
                  "PRAGMA user_version = {1}; COMMIT",
                  kColumns, kCacheVersion));
}

void CacheDatabase::start_anew() const {
  log_warning(file_name_ + " is damaged; starting it anew");
  roll_back();
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_RESET_DATABASE, 1, nullptr);
  execute("VACUUM");
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_RESET_DATABASE, 0, nullptr);
  create_schema();
}

void CacheDatabase::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const std::string failure =
      fmt::format("the score cache {} failed: {}", file_name_, sqlite3_errstr(status));
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
    throw DamagedCache(failure + "; delete the file, or use another --cache-dir");
  throw std::runtime_error(failure +
                           "; check its disk and permissions, or use another --cache-dir");
}

void CacheDatabase::execute(const std::string& sql) const {
  check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void CacheDatabase::roll_back() const {
  sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

CacheDatabase::Statement CacheDatabase::prepare(const std::string& sql,
                                                std::span<const std::string> texts) const {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr));
  Statement statement(prepared, sqlite3_finalize);
  for (int place = 1; const std::string& text : texts)
    check(sqlite3_bind_text(prepared, place++, text.c_str(), -1, SQLITE_TRANSIENT));
  return statement;
}

bool CacheDatabase::step(const Statement& statement) const {
  const int status = sqlite3_step(statement.get());
  check(status);
  return status == SQLITE_ROW;
}

}  // namespace kgprobe
