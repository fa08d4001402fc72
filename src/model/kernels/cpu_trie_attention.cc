#include <algorithm>

#include "model/kernels/causal_attention.h"
#include "model/kernels/cpu_attention.h"

namespace kgprobe {
namespace {

// For each node, the first of the chain that it is in: neighbours that the same later nodes see.
std::vector<std::int32_t> chain_starts(const TokenTrie& trie) {
  std::vector<std::int32_t> starts(trie.size());
  for (std::int32_t node = 1; node < trie.size(); ++node) {
    const bool goes_on =
        trie.parent[node] == node - 1 && trie.subtree_end[node] == trie.subtree_end[node - 1];
    starts[node] = goes_on ? starts[node - 1] : node;
  }
  return starts;
}

class TrieAttention final : public Attention {
 public:
  TrieAttention(const AttentionPattern& pattern, bool rounds_scores, Scratch& memory)
      : trie_(pattern.trie),
        window_(pattern.window),
        shape_{.heads = pattern.heads,
               .key_heads = pattern.heads / pattern.heads_per_key,
               .score_cap = pattern.score_cap,
               .position_bias = pattern.position_bias},
        layout_{.is_rounded = rounds_scores},
        memory_(&memory) {}

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) override {
    layout_.width = queries.size(1) / shape_.heads;
    float* const entries = memory_->floats(shape_.key_heads * head_stride());
    if (std::exchange(entries_, entries) != entries) plan_blocks();
    const Rows all_keys = rows_of(keys);
    const Rows all_values = rows_of(values);
    for_each_row(blocks_, [&](std::size_t row) {
      layout_.store(all_keys[row], all_values[row], entries + (row * layout_.floats()),
                    head_stride());
    });
    attend_causally({&shape_, layout_, 0, window_, rows_of(queries), rows_of(out)}, blocks_);
  }

 private:
  std::size_t head_stride() const { return trie_->size() * layout_.floats(); }

  void plan_blocks() {
    const std::vector<std::int32_t> starts = chain_starts(*trie_);
    const auto most = static_cast<std::int32_t>(block_tokens(shape_));
    blocks_.clear();
    for (std::int32_t first = 0; first < trie_->size(); first += most) {
      const std::int32_t end = std::min(first + most, trie_->size());
      QueryBlock& block = blocks_.emplace_back(first);
      block.positions.assign(trie_->depth.begin() + first, trie_->depth.begin() + end);
      // Backwards through its own chains, and on through the ancestors of the first.
      for (std::int32_t last = end - 1; last >= 0;) {
        const std::int32_t start = starts[last];
        block.runs.push_back({.entries = entries_ + (start * layout_.floats()),
                              .head_stride = head_stride(),
                              .count = last + 1 - start,
                              .position = trie_->depth[start],
                              .first_token = std::max(start, first) - first,
                              .end_token = std::min(trie_->subtree_end[start], end) - first});
        last = start > first ? start - 1 : trie_->parent[start];
      }
      std::ranges::reverse(block.runs);
    }
  }

  const TokenTrie* trie_;
  std::int64_t window_;
  CacheShape shape_;
  EntryLayout layout_;
  Scratch* memory_;
  float* entries_ = nullptr;  // [key heads, nodes, an entry]
  std::vector<QueryBlock> blocks_;
};

}  // namespace

std::unique_ptr<Attention> make_cpu_trie_attention(const AttentionPattern& pattern,
                                                   bool rounds_scores, Scratch& memory) {
  return std::make_unique<TrieAttention>(pattern, rounds_scores, memory);
}

}  // namespace kgprobe
