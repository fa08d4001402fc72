#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kgprobe/base/hash.h"
#include "kgprobe/model/scorer.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kgprobe {

/// `scope` stands for all that shapes a score besides the tokens; see Model::cache_scope.
Hash128 score_key(std::string_view scope, const ScoreRequest& request);

/// Scores and replies in one SQLite file, which threads and processes on one machine can share.
class ScoreCache {
 public:
  /// Without a folder, the scores last only as long as this object.
  explicit ScoreCache(const std::optional<Path>& folder);

  std::optional<Logprobs> find(const Hash128& key);
  /// Stores all or none; once it returns, they survive the death of this process.
  void store(std::span<const Hash128> keys, std::span<const Logprobs> scores);

  /// The same for a model's replies, which are never empty here.
  std::optional<std::string> find_text(const Hash128& key);
  void store_text(const Hash128& key, std::string_view text);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void check(int status) const;
  void execute(const char* sql) const;
  Statement prepare(const char* sql) const;
  void create_schema() const;
  std::string select(const Statement& query, const Hash128& key);
  void insert(const Statement& statement, const Hash128& key,
              std::span<const std::byte> bytes) const;

  std::string file_name_;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  Statement select_;
  Statement insert_;
  Statement select_text_;
  Statement insert_text_;
};

}  // namespace kgprobe
