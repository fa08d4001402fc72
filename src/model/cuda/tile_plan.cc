#include "model/cuda/tile_plan.h"

#include <algorithm>

namespace kgprobe::cuda {
namespace {

// A run for each stretch of the trie that does not branch.
KeyLayout trie_layout(const TokenTrie& trie) {
  KeyLayout layout{.runs = {}, .positions = trie.depth, .is_causal = true};
  for (int node = 0; node < trie.size(); ++node) {
    if (node == 0 || trie.parent[node] != node - 1 ||
        trie.subtree_end[node] != trie.subtree_end[node - 1]) {
      layout.runs.push_back({{0, 0, node}, 0, trie.depth[node], node, trie.subtree_end[node]});
    }
    ++layout.runs.back().count;
  }
  return layout;
}

// A decoding step has few queries, each with keys of its own. Full tiles would leave most of a
// large card idle, while a few blocks walked all those keys.
int tile_size_for(const KeyLayout& layout, int key_heads, int heads_per_key) {
  constexpr std::int64_t kBlocksToFillACard = 512;
  if (!layout.is_decoding) return AttendArguments::kMaxTileSize;
  const std::int64_t rows = (std::ssize(layout.positions) * key_heads / kBlocksToFillACard) + 1;
  return static_cast<int>(
      std::min<std::int64_t>(rows * heads_per_key, AttendArguments::kMaxTileSize));
}

}  // namespace

KeyLayout layout_of(const AttentionPattern& pattern) {
  if (pattern.trie != nullptr) return trie_layout(*pattern.trie);
  KeyLayout layout;
  for (const auto& [queries, keys] : pattern.segments) {
    layout.runs.push_back({{0, 0, static_cast<int>(keys.begin)},
                           static_cast<int>(keys.size),
                           0,
                           static_cast<int>(queries.begin),
                           static_cast<int>(queries.begin + queries.size)});
    for (int position = 0; position < queries.size; ++position)
      layout.positions.push_back(position);
  }
  return layout;
}

KeyLayout layout_of(std::span<const Extension> extensions, CacheSlot (*slot_of)(const KvBlock&)) {
  KeyLayout layout{.runs = {}, .positions = {}, .is_causal = true, .is_decoding = true};
  // The run of each span of the extension before, which its neighbour may share.
  std::vector<std::pair<const KvSpan*, std::size_t>> open;
  for (const Extension& extension : extensions) {
    const auto first_query = static_cast<int>(layout.positions.size());
    const auto end = static_cast<int>(extension.position + extension.count);
    for (auto position = static_cast<int>(extension.position); position < end; ++position)
      layout.positions.push_back(position);
    layout.is_decoding &= extension.count == 1;

    int position = 0;
    for (std::size_t index = 0; const KvSpan& span : *extension.path) {
      if (index >= open.size() || open[index].first->block != span.block ||
          open[index].first->size != span.size) {
        open.resize(index);
        open.emplace_back(&span, layout.runs.size());
        layout.runs.push_back({slot_of(*span.block), 0, position, first_query, 0});
      }
      // The rest of a span may not have been written yet.
      KeyRun& run = layout.runs[open[index++].second];
      run.count = std::max(run.count, std::min(static_cast<int>(span.size), end - position));
      run.end_query = static_cast<int>(layout.positions.size());
      position += static_cast<int>(span.size);
    }
    open.resize(extension.path->size());
  }
  return layout;
}

TilePlan plan_tiles(const KeyLayout& layout, int key_heads, int heads_per_key, int window) {
  const std::int64_t size = tile_size_for(layout, key_heads, heads_per_key);
  const auto first_tile = [&](std::int64_t row) { return row * heads_per_key / size; };
  const auto end_tile = [&](std::int64_t row) { return ((row * heads_per_key) + size - 1) / size; };

  struct Tile {
    int earliest = INT32_MAX;  // Of its queries' positions.
    int latest = 0;
    std::vector<KeyRun> runs;
  };
  std::vector<Tile> tiles(end_tile(std::ssize(layout.positions)));
  for (std::int64_t row = 0; row < std::ssize(layout.positions); ++row) {
    for (std::int64_t i = first_tile(row); i < end_tile(row + 1); ++i) {
      tiles[i].earliest = std::min(tiles[i].earliest, layout.positions[row]);
      tiles[i].latest = std::max(tiles[i].latest, layout.positions[row]);
    }
  }
  for (const KeyRun& whole : layout.runs) {
    for (std::int64_t i = first_tile(whole.first_query); i < end_tile(whole.end_query); ++i) {
      KeyRun run = whole;
      if (layout.is_causal) run.count = std::min(run.count, tiles[i].latest + 1 - run.position);
      const int skipped =
          window == 0 ? 0 : std::max(0, tiles[i].earliest - window + 1 - run.position);
      run.first.row += skipped;
      run.position += skipped;
      run.count -= skipped;
      if (run.count > 0) tiles[i].runs.push_back(run);
    }
  }

  TilePlan plan{.tile_size = static_cast<int>(size), .tiles = {}, .runs = {}};
  for (const Tile& tile : tiles) {
    plan.tiles.push_back({static_cast<int>(plan.runs.size()), 0});
    for (const KeyRun& run : tile.runs) {
      plan.runs.push_back(run);
      plan.tiles.back().count += run.count;
    }
  }
  return plan;
}

}  // namespace kgprobe::cuda
