#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// Remembers the tokens of short words, since a study's prompts repeat nearly all of theirs.
/// Thread-safe.
class WordCache {
 public:
  /// Each thread's words are forgotten together when there are too many.
  explicit WordCache(std::size_t most_words = 32'768, std::size_t longest_word = 64)
      : most_words_(most_words), longest_word_(longest_word) {}

  /// Appends the word's tokens to `ids`, by way of `encode(word, ids)` if they are not known.
  template <typename Word, typename Encode>
  void append(const Word& word, TokenIds& ids, const Encode& encode) {
    if (word.empty() || word.size() > longest_word_) {
      encode(word, ids);
      return;
    }
    Shard& shard = shards_[shard_of_thread()];
    const std::scoped_lock lock(shard.mutex);
    Slot& slot = find(shard, word);
    if (slot.length > 0) {
      for (std::uint32_t i = 0; i < slot.count; ++i) ids.push_back(shard.ids[slot.first_id + i]);
      return;
    }
    const std::size_t before = ids.size();
    encode(word, ids);
    fill(shard, slot, word, std::span(ids).subspan(before));
  }

 private:
  static constexpr std::size_t kShards = 16;

  /// Places in its shard's `text` and `ids`.
  struct Slot {
    std::uint32_t start = 0;
    std::uint32_t length = 0;  ///< 0 if it is free.
    std::uint32_t first_id = 0;
    std::uint32_t count = 0;
  };

  /// A table with open addressing, in which a word costs no allocation.
  struct Shard {
    std::mutex mutex;
    std::vector<Slot> slots;
    std::string text;
    TokenIds ids;
    std::size_t words = 0;
    std::array<char, 64> gap{};  ///< Keeps the next shard off its cache line.
  };

  static std::size_t shard_of_thread();
  /// The word's slot, or a free one for it.
  Slot& find(Shard& shard, std::string_view word) const;
  static void fill(Shard& shard, Slot& slot, std::string_view word, std::span<const TokenId> ids);

  std::size_t most_words_;
  std::size_t longest_word_;
  std::array<Shard, kShards> shards_;
};

}  // namespace kgprobe
