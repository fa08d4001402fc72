#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/hash.h"
#include "kgprobe/model/scorer.h"

namespace kgprobe {

/// `scope` stands for all that shapes a score besides the tokens; see Model::cache_scope.
Hash128 score_key(std::string_view scope, const ScoreRequest& request);

/// Scores and replies in one SQLite file, which threads and processes on one machine can share.
/// What is damaged in it counts as absent.
class ScoreCache {
 public:
  /// Without a folder, the scores last only as long as this object. What it stores is listed and
  /// pruned under the model's name.
  explicit ScoreCache(const std::optional<Path>& folder, const std::string& model_name = "");
  ScoreCache(const ScoreCache&) = delete;
  ScoreCache& operator=(const ScoreCache&) = delete;
  ~ScoreCache();

  std::optional<Logprobs> find(const Hash128& key);
  /// Faster than one at a time. With a folder, it waits for no other look-up and for no store.
  std::vector<std::optional<Logprobs>> find_all(std::span<const Hash128> keys);
  /// Stores all or none; once it returns, they survive the death of this process.
  void store(std::span<const Hash128> keys, std::span<const Logprobs> scores);

  /// The same for a model's replies, which are never empty here.
  std::optional<std::string> find_text(const Hash128& key);
  void store_text(const Hash128& key, std::string_view text);

 private:
  class Store;

  std::unique_ptr<Store> store_;
};

}  // namespace kgprobe
