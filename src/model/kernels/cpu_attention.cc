#include "model/kernels/cpu_attention.h"

#include <algorithm>
#include <utility>

#include "model/kernels/matmul.h"
#include "model/kernels/packing.h"
#include "model/kernels/row_ops.h"

namespace kgprobe {
namespace {

// Scores that stay in L2 between the product that writes them and the one that reads them.
constexpr std::size_t kQueryTile = 96;

// The keys that one query sees, as places in its segment's list of keys.
struct Sight {
  std::int64_t position = 0;
  std::size_t in_place = 0;  // How many keys, from the first, are at their own position.
  std::vector<std::size_t> displaced{};  // Where the others are, by position.
};

struct PreparedSegment {
  RowRange queries;
  std::vector<std::int32_t> key_rows;
  std::vector<Sight> sights{};
};

Sight sight_in_trie(const TokenTrie& trie, std::int32_t node, const PreparedSegment& segment) {
  const std::size_t outside = segment.key_rows.size() - segment.queries.size;
  Sight sight{.position = trie.depth[node]};
  for (; node >= segment.queries.begin; node = trie.parent[node]) {
    const std::size_t place = outside + (node - segment.queries.begin);
    if (std::cmp_equal(place, trie.depth[node])) break;
    sight.displaced.push_back(place);
  }
  std::ranges::reverse(sight.displaced);
  sight.in_place = sight.position + 1 - sight.displaced.size();
  return sight;
}

class CpuAttention final : public Attention {
 public:
  CpuAttention(const AttentionPattern& pattern, AttentionScratch& scratch)
      : pattern_(pattern), scratch_(&scratch) {
    for (const auto& given : pattern.segments) {
      PreparedSegment& segment = segments_.emplace_back(given.queries, pattern.key_rows(given));
      segment.sights.reserve(given.queries.size);
      for (std::int64_t query = 0; query < given.queries.size; ++query) {
        const auto node = static_cast<std::int32_t>(given.queries.begin + query);
        segment.sights.push_back(
            pattern.trie != nullptr
                ? sight_in_trie(*pattern.trie, node, segment)
                : Sight{.position = query, .in_place = segment.key_rows.size()});
      }
    }
  }

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) override {
    const std::size_t width = queries.size(1) / pattern_.heads;
    const Rows biases = pattern_.position_bias.defined() ? rows_of(pattern_.position_bias) : Rows();
    for (const PreparedSegment& segment : segments_) {
      const auto own = [&](const at::Tensor& tensor, std::size_t head) {
        return rows_of(tensor)
            .rows(segment.queries.begin, segment.queries.size)
            .columns(head * width, width);
      };
      const auto seen = [&](const at::Tensor& tensor, std::size_t head) {
        return in_one_block(rows_of(tensor).columns(head / pattern_.heads_per_key * width, width),
                            segment.key_rows);
      };
      float* packed_keys = scratch_->keys.floats(packed_size(segment.key_rows.size(), width));
      float* packed_values = scratch_->values.floats(packed_size(width, segment.key_rows.size()));
      for (std::int64_t head = 0; head < pattern_.heads; ++head) {
        if (head % pattern_.heads_per_key == 0) {
          pack_by_output(seen(keys, head), packed_keys);
          pack_by_input(seen(values, head), packed_values);
        }
        attend_head(segment, own(queries, head), packed_keys, packed_values, biases[head],
                    own(out, head));
      }
    }
  }

 private:
  Rows in_one_block(Rows all, const std::vector<std::int32_t>& wanted) const {
    if (wanted.back() - wanted.front() + 1 == std::ssize(wanted))
      return all.rows(wanted.front(), wanted.size());
    const Rows block = scratch_->gathered.rows(wanted.size(), all.width);
    for (std::size_t i = 0; i < wanted.size(); ++i)
      std::ranges::copy(all[wanted[i]], block[i].data());
    return block;
  }

  void attend_head(const PreparedSegment& segment, Rows queries, const float* keys,
                   const float* values, std::span<const float> bias, Rows out) const {
    for (std::size_t first = 0; first < queries.count; first += kQueryTile) {
      const std::size_t count = std::min(kQueryTile, queries.count - first);
      // As wide as whole panels, which the product writes fastest.
      const Rows padded = scratch_->scores.rows(count, packed_size(segment.key_rows.size(), 1));
      const Rows scores = padded.columns(0, segment.key_rows.size());
      multiply({queries.rows(first, count)}, {keys, queries.width}, padded, Write::kReplace);
      for (std::size_t i = 0; i < count; ++i) weigh(scores[i], segment.sights[first + i], bias);
      multiply({scores}, {values, scores.width}, out.rows(first, count), Write::kReplace);
    }
  }

  // Turns scores into weights. The softmax takes them in order of position and without gaps, so its
  // sums round alike whatever else is in the batch.
  void weigh(std::span<float> scores, const Sight& sight, std::span<const float> bias) const {
    const std::size_t end = sight.in_place + sight.displaced.size();
    const std::size_t start =
        pattern_.window == 0 ? 0 : end - std::min<std::size_t>(end, pattern_.window);
    for (std::size_t i = 0; i < sight.displaced.size(); ++i)
      scores[sight.in_place + i] = scores[sight.displaced[i]];
    const std::span<float> seen = scores.subspan(start, end - start);
    if (pattern_.score_cap != 0) soft_cap_row(seen, pattern_.score_cap);
    softmax_row(seen, bias.empty()
                          ? nullptr
                          : bias_by_position(bias, sight.position, end, scratch_->bias) + start);
    std::ranges::fill(scores.first(start), 0.0F);
    std::ranges::fill(scores.subspan(end), 0.0F);
    for (std::size_t i = sight.displaced.size(); i-- > 0;) {
      scores[sight.displaced[i]] = std::exchange(scores[sight.in_place + i], 0.0F);
    }
  }

  AttentionPattern pattern_;
  AttentionScratch* scratch_;
  std::vector<PreparedSegment> segments_;
};

}  // namespace

const float* bias_by_position(std::span<const float> bias, std::int64_t query, std::int64_t keys,
                              Scratch& scratch) {
  const std::int64_t reach = std::ssize(bias) / 2;
  if (query <= reach && keys - 1 - query <= reach) return &bias[reach - query];
  float* row = scratch.floats(keys);
  for (std::int64_t key = 0; key < keys; ++key)
    row[key] = bias[reach + std::clamp(key - query, -reach, reach)];
  return row;
}

std::unique_ptr<Attention> make_cpu_attention(const AttentionPattern& pattern,
                                              AttentionScratch& scratch) {
  return std::make_unique<CpuAttention>(pattern, scratch);
}

}  // namespace kgprobe
