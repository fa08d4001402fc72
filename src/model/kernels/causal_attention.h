#pragma once

#include <span>
#include <vector>

#include "model/kernels/kv_cache.h"
#include "model/kernels/rows.h"
#include "model/kernels/spare_cores.h"

// The CPU's causal attention, for a trie and for the KV cache alike. A token's result is the same,
// to the bit, whichever others are taken with it.
namespace kgprobe {

/// How one head's key and value for one token lie in memory: an *entry*.
struct EntryLayout {
  std::size_t width = 0;
  /// Queries and keys are then 16-bit integers, two to a word, and a key's scale is its last word.
  bool is_rounded = false;

  std::size_t key_words() const { return is_rounded ? (width + 1) / 2 : width; }
  std::size_t value_start() const { return key_words() + (is_rounded ? 1 : 0); }
  std::size_t value_floats() const { return hwy::RoundUpTo(width, 8); }
  std::size_t floats() const { return value_start() + value_floats(); }

  /// Writes one token's entry for each of its heads.
  void store(std::span<const float> keys, std::span<const float> values, float* entry,
             std::size_t head_stride) const;
};

/// Keys that are neighbours in memory and in position, and the tokens that read them. Those come
/// in order of position until they are past the run.
struct EntryRun {
  const float* entries = nullptr;  ///< The first head's.
  std::size_t head_stride = 0;
  std::int32_t count = 0;
  std::int32_t position = 0;
  std::int32_t first_token = 0;  ///< These count from the block's first.
  std::int32_t end_token = 0;
};

/// Consecutive rows that read their keys together.
struct QueryBlock {
  std::size_t first_row = 0;
  std::vector<std::int32_t> positions{};
  std::vector<EntryRun> runs{};  ///< Each token's are in order of position.
};

/// Calls `visit` with each of their rows, a block at a time, on any spare cores too.
void for_each_row(std::span<const QueryBlock> blocks, const auto& visit) {
  in_parallel(blocks.size(), [&](std::size_t index) {
    const QueryBlock& block = blocks[index];
    for (std::size_t i = 0; i < block.positions.size(); ++i) visit(block.first_row + i);
  });
}

/// What the blocks of one layer have in common.
struct CausalLayer {
  const CacheShape* shape = nullptr;
  EntryLayout layout;
  std::size_t first_head = 0;  ///< In the runs, where heads are numbered through all the layers.
  std::int64_t window = 0;
  Rows queries;
  Rows out;
};

/// The tokens in a full block. A key comes from memory once for all of them.
inline std::size_t block_tokens(const CacheShape& shape) {
  return std::max<std::size_t>(192 * shape.key_heads / shape.heads, 1);
}

void attend_causally(const CausalLayer& layer, std::span<const QueryBlock> blocks);

}  // namespace kgprobe
