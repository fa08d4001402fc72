#pragma once

#include <vector>

#include "model/cuda/device/arguments.h"
#include "model/kernels/attention.h"
#include "model/kernels/kv_cache.h"

// Tells the attention kernel where keys are and who sees them. A shared prefix is one run, which
// all its prompts' queries see, so neither it nor a mask is ever copied.
namespace kgprobe::cuda {

struct KeyLayout {
  std::vector<KeyRun> runs;
  std::vector<int> positions;  ///< For each query row.
  bool is_causal = false;
  bool is_decoding = false;  ///< Whether every query row is a sequence of its own.
};

KeyLayout layout_of(const AttentionPattern& pattern);
/// `slot_of` gives a block's first slot.
KeyLayout layout_of(std::span<const Extension> extensions, CacheSlot (*slot_of)(const KvBlock&));

struct TilePlan {
  int tile_size = 0;
  std::vector<TileKeys> tiles;
  std::vector<KeyRun> runs;  ///< Each tile's, cut to what its queries can see.
};

/// A `window` of 0 is none.
TilePlan plan_tiles(const KeyLayout& layout, int key_heads, int heads_per_key, int window);

}  // namespace kgprobe::cuda
