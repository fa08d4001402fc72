#include "model/token_trie.h"

#include <algorithm>
#include <numeric>

namespace kgprobe {

std::vector<std::int32_t> TokenTrie::ancestors(std::int32_t node) const {
  std::vector<std::int32_t> nodes(depth[node]);
  for (node = parent[node]; node >= 0; node = parent[node]) nodes[depth[node]] = node;
  return nodes;
}

std::vector<std::vector<std::int32_t>> TokenTrie::add(std::span<const TokenIds> sequences) {
  // In sorted order, a sequence shares its longest common prefix with the one before it.
  std::vector<std::size_t> order(sequences.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order,
                    [&](auto left, auto right) { return sequences[left] < sequences[right]; });

  std::vector<std::vector<std::int32_t>> paths(sequences.size());
  std::vector<std::int32_t> path;
  for (const std::size_t index : order) {
    const TokenIds& sequence = sequences[index];
    const auto token_of = [&](std::int32_t node) { return token[node]; };
    path.erase(std::ranges::mismatch(path, sequence, {}, token_of).in1, path.end());
    for (const TokenId id : std::span(sequence).subspan(path.size())) {
      depth.push_back(static_cast<std::int32_t>(path.size()));
      parent.push_back(path.empty() ? -1 : path.back());
      path.push_back(size());
      token.push_back(id);
    }
    subtree_end.resize(token.size());
    for (const std::int32_t node : path) subtree_end[node] = size();
    paths[index] = path;
  }
  return paths;
}

}  // namespace kgprobe
