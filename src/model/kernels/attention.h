#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "model/token_trie.h"

namespace kgprobe {

struct RowRange {
  std::int64_t begin = 0;
  std::int64_t size = 0;
};

/// Says which keys each query sees. Sequences lie end to end in the rows, without padding.
struct AttentionPattern {
  struct Segment {
    RowRange queries;
    RowRange keys;
  };

  std::vector<Segment> segments{};  ///< Together they cover the queries, in order.
  std::int64_t heads = 1;
  std::int64_t heads_per_key = 1;  ///< More than one in grouped-query attention.
  /// If set, the rows are its nodes, and a segment's queries are also its keys. A query then sees
  /// itself and its ancestors, in any segment, and a row's position is its depth. Otherwise a query
  /// sees its whole segment, and positions count from the segment's start.
  const TokenTrie* trie = nullptr;
  std::int64_t window = 0;  ///< If causal, how many of the nearest keys a query sees; 0 for all.
  float score_cap = 0;      ///< If causal, and unless 0, a score becomes cap * tanh(score / cap).
  /// [heads, 2 * reach + 1], added by the key's position less the query's, clamped to the reach.
  /// May be undefined.
  at::Tensor position_bias{};
  /// Whether every call has the same keys and values, which then need arranging only once.
  bool has_fixed_keys = false;
  /// For ATen's attention alone: each segment's keys by position, in place of its `keys`. Its
  /// queries then have the last positions, and see no later key.
  std::vector<std::vector<std::int32_t>> cached_rows{};

  /// Every row that the segment's queries may see, in order.
  std::vector<std::int32_t> key_rows(const Segment& segment) const {
    std::vector<std::int32_t> rows;
    if (trie != nullptr) rows = trie->ancestors(static_cast<std::int32_t>(segment.keys.begin));
    for (std::int64_t i = 0; i < segment.keys.size; ++i)
      rows.push_back(static_cast<std::int32_t>(segment.keys.begin + i));
    return rows;
  }
};

/// One batch's pattern, made ready for all the layers that share it.
class Attention {
 public:
  virtual ~Attention() = default;
  /// The heads lie side by side in the columns. Scores are not scaled.
  virtual void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                     const at::Tensor& out) = 0;
};

/// Pads segments of like size to one, a bounded number at a time, for ATen's fused attention in
/// `dtype`.
std::unique_ptr<Attention> make_aten_attention(const AttentionPattern& pattern, at::Device device,
                                               at::ScalarType dtype);

}  // namespace kgprobe
