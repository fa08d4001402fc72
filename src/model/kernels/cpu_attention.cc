#include "model/kernels/cpu_attention.h"

#include <algorithm>
#include <utility>

#include "model/kernels/matmul.h"
#include "model/kernels/quantisation.h"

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
  RowRange keys;
  std::vector<std::int32_t> key_rows;  // In a trie, its ancestors too.
  std::vector<Sight> sights{};
};

struct Heads {
  Rows queries;
  Rows keys;
  Rows values;
  Rows out;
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
  CpuAttention(const AttentionPattern& pattern, Arithmetic arithmetic, AttentionScratch& scratch)
      : pattern_(pattern), arithmetic_(arithmetic), scratch_(&scratch) {
    for (const auto& given : pattern.segments) {
      PreparedSegment& segment =
          segments_.emplace_back(given.queries, given.keys, pattern.key_rows(given));
      bias_.cover(std::max<std::size_t>(segment.key_rows.size(), given.queries.size));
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
    const Heads all{rows_of(queries), rows_of(keys), rows_of(values), rows_of(out)};
    const std::size_t width = all.queries.width / pattern_.heads;
    const bool needs_packing = fixed_ == nullptr;
    if (pattern_.has_fixed_keys && needs_packing) fixed_ = fixed_memory(width);

    float* next_fixed = fixed_;
    float* packed = nullptr;
    for (std::size_t index = 0; index < segments_.size(); ++index) {
      const PreparedSegment& segment = segments_[index];
      for (std::int64_t head = 0; head < pattern_.heads; ++head) {
        const Heads own = one_head(all, segment, head);
        if (head % pattern_.heads_per_key == 0) {
          const std::size_t size = packed_floats(segment, width);
          packed = pattern_.has_fixed_keys ? std::exchange(next_fixed, next_fixed + size)
                                           : scratch_->packed.floats(size);
          if (needs_packing) pack(segment, own, packed);
        }
        const bool is_last = head + 1 == pattern_.heads;
        const PreparedSegment& next = is_last ? segments_[(index + 1) % segments_.size()] : segment;
        attend_head(segment, own, packed, head, to_prefetch(all, next, is_last ? 0 : head + 1));
      }
    }
  }

 private:
  // The segment's queries and their output, and the keys and values of all rows.
  Heads one_head(const Heads& all, const PreparedSegment& segment, std::size_t head) const {
    const std::size_t width = all.queries.width / pattern_.heads;
    const auto own = [&](const Rows& rows) {
      return rows.rows(segment.queries.begin, segment.queries.size).columns(head * width, width);
    };
    const std::size_t shared = head / pattern_.heads_per_key * width;
    return {own(all.queries), all.keys.columns(shared, width), all.values.columns(shared, width),
            own(all.out)};
  }

  // A head's rows are short and far apart, so the processor does not fetch them unasked.
  Heads to_prefetch(const Heads& all, const PreparedSegment& segment, std::size_t head) const {
    const Heads own = one_head(all, segment, head);
    if (pattern_.has_fixed_keys) return {own.queries, Rows(), Rows(), Rows()};
    return {own.queries, own.keys.rows(segment.keys.begin, segment.keys.size),
            own.values.rows(segment.keys.begin, segment.keys.size), Rows()};
  }

  bool is_rounded() const { return arithmetic_ == Arithmetic::kBfloat16; }
  std::size_t words(std::size_t numbers) const {
    return is_rounded() ? bfloat16_words(numbers) : numbers;
  }
  Rows as_words(Rows x) const { return is_rounded() ? round_to_bfloat16(x, scratch_->words) : x; }

  // One head's packed keys are followed by its values.
  std::size_t key_floats(const PreparedSegment& segment, std::size_t width) const {
    return packed_size(segment.key_rows.size(), words(width));
  }
  std::size_t packed_floats(const PreparedSegment& segment, std::size_t width) const {
    return key_floats(segment, width) + packed_size(width, words(segment.key_rows.size()));
  }

  float* fixed_memory(std::size_t width) const {
    std::size_t size = 0;
    for (const PreparedSegment& segment : segments_) size += packed_floats(segment, width);
    return scratch_->fixed.floats(size * (pattern_.heads / pattern_.heads_per_key));
  }

  void pack(const PreparedSegment& segment, const Heads& head, float* packed) const {
    // In this order, keys that are also the values are first read row by row, which is faster.
    const Rows values = in_one_block(head.values, segment.key_rows);
    pack_by_input(is_rounded() ? round_row_pairs(values, scratch_->words) : values,
                  packed + key_floats(segment, head.keys.width));
    pack_by_output(as_words(in_one_block(head.keys, segment.key_rows)), packed);
  }

  Rows in_one_block(Rows all, const std::vector<std::int32_t>& wanted) const {
    if (wanted.back() - wanted.front() + 1 == std::ssize(wanted))
      return all.rows(wanted.front(), wanted.size());
    const Rows block = scratch_->gathered.rows(wanted.size(), all.width);
    for (std::size_t i = 0; i < wanted.size(); ++i)
      std::ranges::copy(all[wanted[i]], block[i].data());
    return block;
  }

  void attend_head(const PreparedSegment& segment, const Heads& head, const float* packed,
                   std::size_t index, const Heads& next) const {
    const std::size_t width = head.queries.width;
    const std::size_t keys = segment.key_rows.size();
    const Panels key_panels{packed, words(width), arithmetic_};
    const Panels value_panels{packed + key_floats(segment, width), words(keys), arithmetic_};
    const std::size_t tile = even_share(head.queries.count, kQueryTile);
    for (std::size_t first = 0; first < head.queries.count; first += tile) {
      const std::size_t count = std::min(tile, head.queries.count - first);
      const Heads wanted = first + count == head.queries.count ? next : Heads();
      const Rows padded = scratch_->scores.rows(count, fastest_width(keys));
      const Rows scores = padded.columns(0, keys);
      multiply({as_words(head.queries.rows(first, count))}, key_panels, padded, Write::kReplace,
               {wanted.queries, wanted.keys});
      weigh(scores, std::span(segment.sights).subspan(first, count), index);
      multiply({as_words(scores)}, value_panels, head.out.rows(first, count), Write::kReplace,
               {wanted.values});
    }
  }

  // Turns scores into weights. The softmax takes them in order of position and without gaps, so its
  // sums round alike whatever else is in the batch.
  void weigh(Rows scores, std::span<const Sight> sights, std::size_t head) const {
    std::vector<SoftmaxRow>& all_seen = scratch_->seen;
    all_seen.resize(scores.count);
    for (std::size_t row = 0; row < scores.count; ++row) {
      const Sight& sight = sights[row];
      const std::span<float> own = scores[row];
      const std::size_t end = sight.in_place + sight.displaced.size();
      const std::size_t start =
          pattern_.window == 0 ? 0 : end - std::min<std::size_t>(end, pattern_.window);
      for (std::size_t i = 0; i < sight.displaced.size(); ++i)
        own[sight.in_place + i] = own[sight.displaced[i]];
      all_seen[row] = {own.subspan(start, end - start), bias_.from(head, sight.position, start)};
      if (pattern_.score_cap != 0) soft_cap_row(all_seen[row].x, pattern_.score_cap);
      std::ranges::fill(own.first(start), 0.0F);
      std::ranges::fill(own.subspan(end), 0.0F);
    }
    softmax_rows(all_seen);
    for (std::size_t row = 0; row < scores.count; ++row) {
      const Sight& sight = sights[row];
      for (std::size_t i = sight.displaced.size(); i-- > 0;)
        scores[row][sight.displaced[i]] = std::exchange(scores[row][sight.in_place + i], 0.0F);
    }
  }

  AttentionPattern pattern_;
  PositionBias bias_{pattern_.position_bias};
  Arithmetic arithmetic_;
  AttentionScratch* scratch_;
  std::vector<PreparedSegment> segments_;
  float* fixed_ = nullptr;  // Every segment's and head's fixed keys and values, once packed.
};

}  // namespace

void PositionBias::cover(std::size_t length) {
  if (!table_.defined() || length <= rows_.width / 2) return;
  const Rows table = rows_of(table_);
  rows_ = memory_.rows(table.count, table.width + (2 * length));
  for (std::size_t head = 0; head < table.count; ++head) {
    float* next = std::fill_n(rows_[head].data(), length, table[head].front());
    next = std::ranges::copy(table[head], next).out;
    std::fill_n(next, length, table[head].back());
  }
}

std::unique_ptr<Attention> make_cpu_attention(const AttentionPattern& pattern,
                                              Arithmetic arithmetic, AttentionScratch& scratch) {
  return std::make_unique<CpuAttention>(pattern, arithmetic, scratch);
}

}  // namespace kgprobe
