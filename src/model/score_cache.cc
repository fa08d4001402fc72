#include "model/score_cache.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>

#include "base/lists.h"
#include "base/log.h"

namespace kgprobe {
namespace {

// Resets a statement on leaving the scope, which also ends its read transaction.
using StatementRun = CacheDatabase::Statement;

// SQLite notices a broken page, but not a changed number.
std::int64_t checksum_of(const Hash128& key, std::string_view value) {
  return static_cast<std::int64_t>(hash64(value) ^ key.low);
}

std::optional<Logprobs> as_scores(const std::string& bytes) {
  if (bytes.empty() || bytes.size() % sizeof(double) != 0) return std::nullopt;
  Logprobs scores(bytes.size() / sizeof(double));
  std::memcpy(scores.data(), bytes.data(), bytes.size());
  return scores;
}

}  // namespace

Hash128 score_key(std::string_view scope, const ScoreRequest& request) {
  Hasher hasher;
  hasher.add(scope).add(request.prompt);
  for (const TokenIds& target : request.targets) hasher.add(target);
  if (!request.chat.empty()) hasher.add(request.chat);
  return hasher.finish();
}

ScoreCache::Connection::Connection(CacheDatabase opened) : database(std::move(opened)) {
  for (const char* table : kCacheTables) {
    selects.push_back(
        database.prepare(fmt::format("SELECT value, checksum FROM {} WHERE key = ?", table)));
  }
}

std::string ScoreCache::Connection::find(Table table, const Hash128& key) const {
  const StatementRun run(selects[table].get(), sqlite3_reset);
  sqlite3_bind_blob(run.get(), 1, &key, sizeof key, SQLITE_STATIC);
  try {
    if (!database.step(run)) return "";
  } catch (const DamagedCache&) {
    return "";
  }
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(run.get(), 0));
  std::string value(bytes, bytes + sqlite3_column_bytes(run.get(), 0));
  if (sqlite3_column_int64(run.get(), 1) != checksum_of(key, value)) value.clear();
  return value;
}

ScoreCache::ScoreCache(const std::optional<Path>& folder, std::string model_name)
    : writes_to_folder_(folder && is_writable_cache(*folder)),
      model_name_(std::move(model_name)),
      first_(CacheDatabase(writes_to_folder_ ? folder : std::nullopt)) {
  // Keys are random, so nearly every score changes a page of its own. With SQLite's 1,000 pages
  // between checkpoints, most of the time would go into copying them and waiting for the disk.
  first_.database.execute("PRAGMA wal_autocheckpoint = 16000; PRAGMA cache_size = -8000");
  for (const char* table : kCacheTables) {
    inserts_.push_back(first_.database.prepare(
        fmt::format("INSERT OR REPLACE INTO {} VALUES (?, ?, ?, ?, ?)", table)));
  }
  if (!folder || writes_to_folder_) return;
  if (std::filesystem::exists(*folder / kCacheFile))
    read_only_.emplace(CacheDatabase::read_only(*folder));
  static std::once_flag once;
  std::call_once(once, log_warning,
                 "the cache " + folder->string() + " is read-only, so new results are not kept");
}

std::string ScoreCache::find_bytes(Table table, const Hash128& key) {
  const std::scoped_lock lock(mutex_);
  std::string value = first_.find(table, key);
  if (value.empty() && read_only_) value = read_only_->find(table, key);
  return value;
}

// Gives up if the file has been deleted or is being started anew. The first connection copes with
// both, and reports any other failure.
std::optional<ScoreCache::FoundScores> ScoreCache::find_with_reader(std::span<const Hash128> keys) {
  if (!writes_to_folder_) return std::nullopt;
  std::unique_ptr<Connection> reader;
  std::unique_lock lock(readers_mutex_);
  if (!idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  lock.unlock();
  try {
    if (!reader) reader = std::make_unique<Connection>(first_.database.connect_again());
    // In one transaction, since starting one takes longer than a look-up.
    if (keys.size() > 1) reader->database.execute("BEGIN");
    FoundScores found =
        mapped(keys, [&](const Hash128& key) { return as_scores(reader->find(kScores, key)); });
    if (keys.size() > 1) reader->database.roll_back();
    lock.lock();
    idle_readers_.push_back(std::move(reader));
    return found;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void ScoreCache::insert(Table table, std::span<const Hash128> keys,
                        std::span<const std::string_view> values) const {
  // An id that is the name's hash is the same in every cache, so merging needs no renumbering.
  const auto model = static_cast<std::int64_t>(hash64(model_name_) >> 33U);
  first_.database.execute("BEGIN IMMEDIATE");
  try {
    first_.database.step(first_.database.prepare(
        fmt::format("INSERT OR IGNORE INTO models VALUES ({}, ?)", model), {&model_name_, 1}));
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const StatementRun run(inserts_[table].get(), sqlite3_reset);
      sqlite3_bind_blob(run.get(), 1, &keys[i], sizeof(Hash128), SQLITE_STATIC);
      sqlite3_bind_blob64(run.get(), 2, values[i].data(), values[i].size(), SQLITE_STATIC);
      sqlite3_bind_int64(run.get(), 3, checksum_of(keys[i], values[i]));
      sqlite3_bind_int64(run.get(), 4, model);
      sqlite3_bind_int64(run.get(), 5, today_in_days());
      first_.database.step(run);
    }
    first_.database.execute("COMMIT");
  } catch (...) {
    first_.database.roll_back();
    throw;
  }
}

void ScoreCache::store_bytes(Table table, std::span<const Hash128> keys,
                             std::span<const std::string_view> values) {
  const std::scoped_lock lock(mutex_);
  try {
    insert(table, keys, values);
  } catch (const DamagedCache&) {
    first_.database.start_anew();
    insert(table, keys, values);
  }
}

std::optional<Logprobs> ScoreCache::find(const Hash128& key) {
  return std::move(find_all({&key, 1}).front());
}

std::vector<std::optional<Logprobs>> ScoreCache::find_all(std::span<const Hash128> keys) {
  if (auto found = find_with_reader(keys)) return std::move(*found);
  return mapped(keys, [&](const Hash128& key) { return as_scores(find_bytes(kScores, key)); });
}

void ScoreCache::store(std::span<const Hash128> keys, std::span<const Logprobs> scores) {
  std::vector<std::string_view> values;
  values.reserve(scores.size());
  for (const Logprobs& one : scores)
    values.emplace_back(reinterpret_cast<const char*>(one.data()), std::span(one).size_bytes());
  store_bytes(kScores, keys, values);
}

std::optional<std::string> ScoreCache::find_text(const Hash128& key) {
  std::string text = find_bytes(kReplies, key);
  if (text.empty()) return std::nullopt;
  return text;
}

void ScoreCache::store_text(const Hash128& key, std::string_view text) {
  store_bytes(kReplies, {&key, 1}, {&text, 1});
}

}  // namespace kgprobe
