#include "model/score_cache.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>
#include <mutex>

#include "base/log.h"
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

CacheDatabase::Statement prepare_select(const CacheDatabase& database, const char* table) {
  return database.prepare(fmt::format("SELECT value, checksum FROM {} WHERE key = ?", table));
}

// Empty if there is no such key.
std::string select_value(const CacheDatabase& database, const CacheDatabase::Statement& select,
                         const Hash128& key) {
  const StatementRun run(select.get(), sqlite3_reset);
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

std::optional<Logprobs> as_scores(const std::string& bytes) {
  if (bytes.empty() || bytes.size() % sizeof(double) != 0) return std::nullopt;
  Logprobs scores(bytes.size() / sizeof(double));
  std::memcpy(scores.data(), bytes.data(), bytes.size());
  return scores;
}

using FoundScores = std::vector<std::optional<Logprobs>>;

}  // namespace

class ScoreCache::Store {
 public:
  Store(const std::optional<Path>& folder, std::string model_name)
      : database_(folder), model_name_(std::move(model_name)), has_folder_(folder.has_value()) {
    // Keys are random, so nearly every score changes a page of its own. With SQLite's 1,000 pages
    // between checkpoints, most of the time would go into copying them and waiting for the disk.
    database_.execute("PRAGMA wal_autocheckpoint = 16000; PRAGMA cache_size = -8000");
    for (const char* table : kCacheTables) {
      selects_.push_back(prepare_select(database_, table));
      inserts_.push_back(database_.prepare(
          fmt::format("INSERT OR REPLACE INTO {} VALUES (?, ?, ?, ?, ?)", table)));
    }
  }

  // Look-ups go on to this cache, which stays as it is.
  void add_read_only(const Path& folder) {
    read_only_.emplace(CacheDatabase::read_only(folder));
    for (const char* table : kCacheTables)
      read_only_selects_.push_back(prepare_select(*read_only_, table));
  }

  std::string find(Table table, const Hash128& key) {
    const std::scoped_lock lock(mutex_);
    std::string value = select_value(database_, selects_[table], key);
    if (value.empty() && read_only_)
      value = select_value(*read_only_, read_only_selects_[table], key);
    return value;
  }

  FoundScores find_scores(std::span<const Hash128> keys) {
    if (auto found = find_with_reader(keys)) return std::move(*found);
    FoundScores found;
    for (const Hash128& key : keys) found.push_back(as_scores(find(kScores, key)));
    return found;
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
  // A connection that only looks up scores.
  class Reader {
   public:
    explicit Reader(const CacheDatabase& first)
        : database_(first.connect_again()),
          select_(prepare_select(database_, kCacheTables[kScores])) {}

    // In one transaction, since starting one takes longer than a look-up.
    FoundScores find_all(std::span<const Hash128> keys) const {
      FoundScores found;
      found.reserve(keys.size());
      if (keys.size() > 1) database_.execute("BEGIN");
      for (const Hash128& key : keys)
        found.push_back(as_scores(select_value(database_, select_, key)));
      if (keys.size() > 1) database_.roll_back();
      return found;
    }

   private:
    CacheDatabase database_;
    CacheDatabase::Statement select_;
  };

  // Gives up if the file has been deleted or is being started anew. The first connection copes with
  // both, and reports any other failure.
  std::optional<FoundScores> find_with_reader(std::span<const Hash128> keys) {
    if (!has_folder_) return std::nullopt;
    std::unique_ptr<Reader> reader;
    std::unique_lock lock(readers_mutex_);
    if (!idle_readers_.empty()) {
      reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
    lock.unlock();
    try {
      if (!reader) reader = std::make_unique<Reader>(database_);
      FoundScores found = reader->find_all(keys);
      lock.lock();
      idle_readers_.push_back(std::move(reader));
      return found;
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  }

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
  std::optional<CacheDatabase> read_only_;
  std::vector<CacheDatabase::Statement> read_only_selects_;
  bool has_folder_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Reader>> idle_readers_;
};

Hash128 score_key(std::string_view scope, const ScoreRequest& request) {
  Hasher hasher;
  hasher.add(scope).add(request.prompt);
  for (const TokenIds& target : request.targets) hasher.add(target);
  if (!request.chat.empty()) hasher.add(request.chat);
  return hasher.finish();
}

ScoreCache::ScoreCache(const std::optional<Path>& folder, const std::string& model_name) {
  const bool is_read_only = folder && !is_writable_cache(*folder);
  store_ = std::make_unique<Store>(is_read_only ? std::nullopt : folder, model_name);
  if (!is_read_only) return;
  if (std::filesystem::exists(*folder / kCacheFile)) store_->add_read_only(*folder);
  static std::once_flag once;
  std::call_once(once, log_warning,
                 "the cache " + folder->string() + " is read-only, so new results are not kept");
}

ScoreCache::~ScoreCache() = default;

std::optional<Logprobs> ScoreCache::find(const Hash128& key) {
  return std::move(find_all({&key, 1}).front());
}

std::vector<std::optional<Logprobs>> ScoreCache::find_all(std::span<const Hash128> keys) {
  return store_->find_scores(keys);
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
