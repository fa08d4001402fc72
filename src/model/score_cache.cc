#include "kgprobe/model/score_cache.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr int kCacheVersion = 2;  // Version 1 lacks only the table of replies.
constexpr int kBusyMilliseconds = 120'000;

// Resets a statement on leaving the scope, which also ends its read transaction.
using StatementRun = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

}  // namespace

Hash128 score_key(std::string_view scope, const ScoreRequest& request) {
  Hasher hasher;
  hasher.add(scope).add(request.prompt);
  for (const TokenIds& target : request.targets) hasher.add(target);
  return hasher.finish();
}

ScoreCache::ScoreCache(const std::optional<Path>& folder)
    : file_name_(folder ? std::filesystem::absolute(*folder / "scores.sqlite").string() : ""),
      database_(nullptr, sqlite3_close),
      select_(nullptr, sqlite3_finalize),
      insert_(nullptr, sqlite3_finalize),
      select_text_(nullptr, sqlite3_finalize),
      insert_text_(nullptr, sqlite3_finalize) {
  // SQLite does not wait for its own lock while switching a new file to write-ahead logging.
  std::optional<FileLock> lock;
  if (folder) lock.emplace(*folder / "scores.lock");

  sqlite3* database = nullptr;
  const int status = sqlite3_open(file_name_.c_str(), &database);  // "" is a temporary file.
  database_.reset(database);
  check(status);
  sqlite3_busy_timeout(database, kBusyMilliseconds);
  create_schema();
  select_ = prepare("SELECT logprobs FROM scores WHERE key = ?");
  insert_ = prepare("INSERT OR IGNORE INTO scores VALUES (?, ?)");
  select_text_ = prepare("SELECT reply FROM replies WHERE key = ?");
  insert_text_ = prepare("INSERT OR IGNORE INTO replies VALUES (?, ?)");
}

void ScoreCache::create_schema() const {
  int version = 0;
  {
    const Statement query = prepare("PRAGMA user_version");
    check(sqlite3_step(query.get()));
    version = sqlite3_column_int(query.get(), 0);
  }
  if (version > kCacheVersion) {
    throw InputError(
        fmt::format("{} has version {}, and this kgprobe reads {}; upgrade it, or "
                    "use another --cache-dir",
                    file_name_, version, kCacheVersion));
  }
  execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  if (version == kCacheVersion) return;
  execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, logprobs BLOB) WITHOUT ROWID");
  execute("CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply BLOB)");
  execute(fmt::format("PRAGMA user_version = {}", kCacheVersion).c_str());
}

void ScoreCache::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const bool is_damaged = status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
  throw std::runtime_error(fmt::format(
      "the score cache {} failed: {}; {}, or use another --cache-dir", file_name_,
      sqlite3_errstr(status), is_damaged ? "delete the file" : "check its disk and permissions"));
}

void ScoreCache::execute(const char* sql) const {
  check(sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr));
}

ScoreCache::Statement ScoreCache::prepare(const char* sql) const {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

// Empty if there is no such key.
std::string ScoreCache::select(const Statement& query, const Hash128& key) {
  const std::scoped_lock lock(mutex_);
  const StatementRun run(query.get(), sqlite3_reset);
  sqlite3_bind_blob(run.get(), 1, &key, sizeof key, SQLITE_STATIC);
  if (const int status = sqlite3_step(run.get()); status != SQLITE_ROW) {
    check(status);
    return "";
  }
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(run.get(), 0));
  if (bytes == nullptr) check(SQLITE_CORRUPT);
  return {bytes, bytes + sqlite3_column_bytes(run.get(), 0)};
}

void ScoreCache::insert(const Statement& statement, const Hash128& key,
                        std::span<const std::byte> bytes) const {
  const StatementRun run(statement.get(), sqlite3_reset);
  sqlite3_bind_blob(run.get(), 1, &key, sizeof key, SQLITE_STATIC);
  sqlite3_bind_blob64(run.get(), 2, bytes.data(), bytes.size(), SQLITE_STATIC);
  check(sqlite3_step(run.get()));
}

std::optional<Logprobs> ScoreCache::find(const Hash128& key) {
  const std::string bytes = select(select_, key);
  if (bytes.empty()) return std::nullopt;
  if (bytes.size() % sizeof(double) != 0) check(SQLITE_CORRUPT);
  Logprobs scores(bytes.size() / sizeof(double));
  std::memcpy(scores.data(), bytes.data(), bytes.size());
  return scores;
}

std::optional<std::string> ScoreCache::find_text(const Hash128& key) {
  std::string text = select(select_text_, key);
  if (text.empty()) return std::nullopt;
  return text;
}

void ScoreCache::store_text(const Hash128& key, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  insert(insert_text_, key, std::as_bytes(std::span(text)));
}

void ScoreCache::store(std::span<const Hash128> keys, std::span<const Logprobs> scores) {
  const std::scoped_lock lock(mutex_);
  execute("BEGIN IMMEDIATE");
  try {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      insert(insert_, keys[i], std::as_bytes(std::span(scores[i])));
    }
    execute("COMMIT");
  } catch (...) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace kgprobe
