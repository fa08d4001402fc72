#include "kgprobe/model/score_cache.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>
#include <mutex>

#include "model/cache_database.h"

namespace kgprobe {
namespace {

enum Table : std::size_t { kScores, kReplies };

// Resets a statement on leaving the scope, which also ends its read transaction.
using StatementRun = CacheDatabase::Statement;

// SQLite notices a broken page, but not a changed number.
std::int64_t checksum_of(const Hash128& key, std::string_view value) {
  return static_cast<std::int64_t>(hash64(value) ^ key.low);
}

}  // namespace

class ScoreCache::Store {
 public:
  Store(const std::optional<Path>& folder, std::string model_name)
      : database_(folder), model_name_(std::move(model_name)) {
    for (const char* table : kCacheTables) {
      selects_.push_back(
          database_.prepare(fmt::format("SELECT value, checksum FROM {} WHERE key = ?", table)));
      inserts_.push_back(database_.prepare(
          fmt::format("INSERT OR REPLACE INTO {} VALUES (?, ?, ?, ?, ?)", table)));
    }
  }

  // Empty if there is no such key.
  std::string find(Table table, const Hash128& key) {
    const std::scoped_lock lock(mutex_);
    const StatementRun run(selects_[table].get(), sqlite3_reset);
    sqlite3_bind_blob(run.get(), 1, &key, sizeof key, SQLITE_STATIC);
    try {
      if (!database_.step(run)) return "";
    } catch (const DamagedCache&) {
      return "";
    }
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(run.get(), 0));
    std::string value(bytes, bytes + sqlite3_column_bytes(run.get(), 0));
    // Version 1 had no checksums.
    const bool is_sound = sqlite3_column_type(run.get(), 1) == SQLITE_NULL ||
                          sqlite3_column_int64(run.get(), 1) == checksum_of(key, value);
    if (!is_sound) value.clear();
    return value;
  }

  void store(Table table, std::span<const Hash128> keys, std::span<const std::string_view> values) {
    const std::scoped_lock lock(mutex_);
    try {
      insert(table, keys, values);
    } catch (const DamagedCache&) {
      database_.start_anew();
      insert(table, keys, values);
    }
  }

 private:
  void insert(Table table, std::span<const Hash128> keys,
              std::span<const std::string_view> values) const {
    // An id that is the name's hash is the same in every cache, so merging needs no renumbering.
    const auto model = static_cast<std::int64_t>(hash64(model_name_) >> 33U);
    database_.execute("BEGIN IMMEDIATE");
    try {
      database_.step(database_.prepare(
          fmt::format("INSERT OR IGNORE INTO models VALUES ({}, ?)", model), {&model_name_, 1}));
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const StatementRun run(inserts_[table].get(), sqlite3_reset);
        sqlite3_bind_blob(run.get(), 1, &keys[i], sizeof(Hash128), SQLITE_STATIC);
        sqlite3_bind_blob64(run.get(), 2, values[i].data(), values[i].size(), SQLITE_STATIC);
        sqlite3_bind_int64(run.get(), 3, checksum_of(keys[i], values[i]));
        sqlite3_bind_int64(run.get(), 4, model);
        sqlite3_bind_int64(run.get(), 5, today_in_days());
        database_.step(run);
      }
      database_.execute("COMMIT");
    } catch (...) {
      database_.roll_back();
      throw;
    }
  }

  std::mutex mutex_;
  CacheDatabase database_;
  std::string model_name_;
  std::vector<CacheDatabase::Statement> selects_;  // By table.
  std::vector<CacheDatabase::Statement> inserts_;
};

Hash128 score_key(std::string_view scope, const ScoreRequest& request) {
  Hasher hasher;
  hasher.add(scope).add(request.prompt);
  for (const TokenIds& target : request.targets) hasher.add(target);
  return hasher.finish();
}

ScoreCache::ScoreCache(const std::optional<Path>& folder, const std::string& model_name)
    : store_(std::make_unique<Store>(folder, model_name)) {}

ScoreCache::~ScoreCache() = default;

std::optional<Logprobs> ScoreCache::find(const Hash128& key) {
  const std::string bytes = store_->find(kScores, key);
  if (bytes.empty() || bytes.size() % sizeof(double) != 0) return std::nullopt;
  Logprobs scores(bytes.size() / sizeof(double));
  std::memcpy(scores.data(), bytes.data(), bytes.size());
  return scores;
}

void ScoreCache::store(std::span<const Hash128> keys, std::span<const Logprobs> scores) {
  std::vector<std::string_view> values;
  values.reserve(scores.size());
  for (const Logprobs& one : scores)
    values.emplace_back(reinterpret_cast<const char*>(one.data()), std::span(one).size_bytes());
  store_->store(kScores, keys, values);
}

std::optional<std::string> ScoreCache::find_text(const Hash128& key) {
  std::string text = store_->find(kReplies, key);
  if (text.empty()) return std::nullopt;
  return text;
}

void ScoreCache::store_text(const Hash128& key, std::string_view text) {
  store_->store(kReplies, {&key, 1}, {&text, 1});
}

}  // namespace kgprobe
