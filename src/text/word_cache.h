#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// Remembers the tokens of short words, since a study's prompts repeat nearly all of theirs.
/// Thread-safe.
class WordCache {
 public:
  /// Appends the word's tokens to `ids`, by way of `encode(word, ids)` if they are not known.
  template <typename Word, typename Encode>
  void append(const Word& word, TokenIds& ids, const Encode& encode) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = words_.find(std::string_view(word)); known != words_.end()) {
      ids.insert(ids.end(), known->second.begin(), known->second.end());
      return;
    }
    const auto before = std::ssize(ids);
    encode(word, ids);
    if (words_.size() == kMostWords) words_.clear();
    if (word.size() <= kLongestWord)
      words_.emplace(word, TokenIds(ids.begin() + before, ids.end()));
  }

 private:
  static constexpr std::size_t kMostWords = 20'000;
  static constexpr std::size_t kLongestWord = 64;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, TokenIds, Hash, std::equal_to<>> words_;
};

}  // namespace kgprobe
