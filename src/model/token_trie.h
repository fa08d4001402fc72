#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// Token sequences with their common prefixes stored once. Each node is one row of a forward pass.
///
/// Nodes are in depth-first order, so node j is node i or one of its ancestors exactly when
/// j <= i < subtree_end[j].
struct TokenTrie {
  TokenIds token;
  std::vector<std::int32_t> depth;
  std::vector<std::int32_t> parent;  ///< -1 for a root.
  std::vector<std::int32_t> subtree_end;

  std::int32_t size() const { return static_cast<std::int32_t>(token.size()); }

  /// From the root down, without the node itself.
  std::vector<std::int32_t> ancestors(std::int32_t node) const;

  /// Adds the sequences as new trees, which share nothing with earlier ones. Returns, for each
  /// sequence, the node of each of its tokens.
  std::vector<std::vector<std::int32_t>> add(std::span<const TokenIds> sequences);
};

}  // namespace kgprobe
