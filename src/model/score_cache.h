#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/hash.h"
#include "kgprobe/model/scorer.h"
#include "model/cache_database.h"

namespace kgprobe {

/// `scope` stands for all that shapes a score besides the tokens; see Model::cache_scope.
Hash128 score_key(std::string_view scope, const ScoreRequest& request);

/// Scores and replies in one SQLite file, which threads and processes on one machine can share.
/// What is damaged in it counts as absent.
class ScoreCache {
 public:
  /// Without a folder, the scores last only as long as this object. What it stores is listed and
  /// pruned under the model's name.
  explicit ScoreCache(const std::optional<Path>& folder, std::string model_name = "");

  std::optional<Logprobs> find(const Hash128& key);
  /// Faster than one at a time. With a folder, it waits for no other look-up and for no store.
  std::vector<std::optional<Logprobs>> find_all(std::span<const Hash128> keys);
  /// Stores all or none; once it returns, they survive the death of this process.
  void store(std::span<const Hash128> keys, std::span<const Logprobs> scores);

  /// The same for a model's replies, which are never empty here.
  std::optional<std::string> find_text(const Hash128& key);
  void store_text(const Hash128& key, std::string_view text);

 private:
  enum Table : std::size_t { kScores, kReplies };
  using FoundScores = std::vector<std::optional<Logprobs>>;

  struct Connection {
    explicit Connection(CacheDatabase opened);
    /// Empty if there is no such key.
    std::string find(Table table, const Hash128& key) const;

    CacheDatabase database;
    std::vector<CacheDatabase::Statement> selects;  ///< By table.
  };

  std::string find_bytes(Table table, const Hash128& key);
  std::optional<FoundScores> find_with_reader(std::span<const Hash128> keys);
  void store_bytes(Table table, std::span<const Hash128> keys,
                   std::span<const std::string_view> values);
  void insert(Table table, std::span<const Hash128> keys,
              std::span<const std::string_view> values) const;

  bool writes_to_folder_;
  std::string model_name_;
  std::mutex mutex_;
  Connection first_;
  std::vector<CacheDatabase::Statement> inserts_;  ///< By table.
  std::optional<Connection> read_only_;  ///< Look-ups go on to this cache, which stays as it is.
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;  ///< They only look up scores.
};

}  // namespace kgprobe
