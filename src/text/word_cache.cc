#include "text/word_cache.h"

#include <atomic>
#include <bit>

#include "kgprobe/base/hash.h"

namespace kgprobe {

// By thread and not by word, since all threads want the same few words at once.
std::size_t WordCache::shard_of_thread() {
  static std::atomic<std::size_t> threads_seen = 0;
  thread_local const std::size_t kShard = threads_seen++ % kShards;
  return kShard;
}

WordCache::Slot& WordCache::find(Shard& shard, std::string_view word) const {
  if (shard.slots.empty() || shard.words == most_words_) {
    shard.slots.assign(std::bit_ceil(2 * most_words_), {});
    shard.text.clear();
    shard.ids.clear();
    shard.words = 0;
  }
  for (std::size_t place = hash64(word);; ++place) {
    Slot& slot = shard.slots[place & (shard.slots.size() - 1)];
    if (slot.length == 0 || std::string_view(shard.text).substr(slot.start, slot.length) == word)
      return slot;
  }
}

void WordCache::fill(Shard& shard, Slot& slot, std::string_view word,
                     std::span<const TokenId> ids) {
  const Slot filled{.start = static_cast<std::uint32_t>(shard.text.size()),
                    .length = static_cast<std::uint32_t>(word.size()),
                    .first_id = static_cast<std::uint32_t>(shard.ids.size()),
                    .count = static_cast<std::uint32_t>(ids.size())};
  shard.text += word;
  shard.ids.insert(shard.ids.end(), ids.begin(), ids.end());
  slot = filled;
  ++shard.words;
}

}  // namespace kgprobe
