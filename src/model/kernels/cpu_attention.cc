#include "model/kernels/cpu_attention.h"

#include <algorithm>
#include <utility>

#include "model/kernels/matmul.h"
#include "model/kernels/quantisation.h"

namespace kgprobe {
namespace {

// Scores that stay in L2 between the product that writes them and the one that reads them.
constexpr std::size_t kQueryTile = 96;

using Segment = AttentionPattern::Segment;

struct Heads {
  Rows queries;
  Rows keys;
  Rows values;
  Rows out;
};

// A pattern's position bias, in which that of any query's keys lies side by side.
class PositionBias {
 public:
  // Repeats the table's ends, as far as the longest sequence needs.
  explicit PositionBias(const AttentionPattern& pattern) {
    if (!pattern.position_bias.defined()) return;
    std::int64_t length = 0;
    for (const Segment& segment : pattern.segments)
      length = std::max({length, segment.queries.size, segment.keys.size});
    const Rows table = rows_of(pattern.position_bias);
    rows_ = memory_.rows(table.count, table.width + (2 * length));
    for (std::size_t head = 0; head < table.count; ++head) {
      float* next = std::fill_n(rows_[head].data(), length, table[head].front());
      next = std::ranges::copy(table[head], next).out;
      std::fill_n(next, length, table[head].back());
    }
  }

  // Null if there is no bias.
  const float* of(std::size_t head, std::size_t query) const {
    return rows_.count == 0 ? nullptr : &rows_[head][(rows_.width / 2) - query];
  }

 private:
  Rows rows_;
  Scratch memory_;
};

class CpuAttention final : public Attention {
 public:
  CpuAttention(AttentionPattern pattern, Arithmetic arithmetic, AttentionScratch& scratch)
      : pattern_(std::move(pattern)), arithmetic_(arithmetic), scratch_(&scratch) {}

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) override {
    const Heads all{rows_of(queries), rows_of(keys), rows_of(values), rows_of(out)};
    const std::size_t width = all.queries.width / pattern_.heads;
    const bool needs_packing = fixed_ == nullptr;
    if (pattern_.has_fixed_keys && needs_packing) fixed_ = fixed_memory(width);

    float* next_fixed = fixed_;
    float* packed = nullptr;
    for (std::size_t index = 0; index < pattern_.segments.size(); ++index) {
      const Segment& segment = pattern_.segments[index];
      for (std::int64_t head = 0; head < pattern_.heads; ++head) {
        const Heads own = one_head(all, segment, head);
        if (head % pattern_.heads_per_key == 0) {
          const std::size_t size = packed_floats(segment, width);
          packed = pattern_.has_fixed_keys ? std::exchange(next_fixed, next_fixed + size)
                                           : scratch_->packed.floats(size);
          if (needs_packing) pack(segment, own, packed);
        }
        const bool is_last = head + 1 == pattern_.heads;
        const Segment& next =
            is_last ? pattern_.segments[(index + 1) % pattern_.segments.size()] : segment;
        attend_head(segment, own, packed, head, to_prefetch(all, next, is_last ? 0 : head + 1));
      }
    }
  }

 private:
  // The segment's queries and their output, and the keys and values of all rows.
  Heads one_head(const Heads& all, const Segment& segment, std::size_t head) const {
    const std::size_t width = all.queries.width / pattern_.heads;
    const auto own = [&](const Rows& rows) {
      return rows.rows(segment.queries.begin, segment.queries.size).columns(head * width, width);
    };
    const std::size_t shared = head / pattern_.heads_per_key * width;
    return {own(all.queries), all.keys.columns(shared, width), all.values.columns(shared, width),
            own(all.out)};
  }

  // A head's rows are short and far apart, so the processor does not fetch them unasked.
  Heads to_prefetch(const Heads& all, const Segment& segment, std::size_t head) const {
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
  std::size_t key_floats(const Segment& segment, std::size_t width) const {
    return packed_size(segment.keys.size, words(width));
  }
  std::size_t packed_floats(const Segment& segment, std::size_t width) const {
    return key_floats(segment, width) + packed_size(width, words(segment.keys.size));
  }

  float* fixed_memory(std::size_t width) const {
    std::size_t size = 0;
    for (const Segment& segment : pattern_.segments) size += packed_floats(segment, width);
    return scratch_->fixed.floats(size * (pattern_.heads / pattern_.heads_per_key));
  }

  void pack(const Segment& segment, const Heads& head, float* packed) const {
    // In this order, keys that are also the values are first read row by row, which is faster.
    const Rows values = head.values.rows(segment.keys.begin, segment.keys.size);
    pack_by_input(is_rounded() ? round_row_pairs(values, scratch_->words) : values,
                  packed + key_floats(segment, head.keys.width));
    pack_by_output(as_words(head.keys.rows(segment.keys.begin, segment.keys.size)), packed);
  }

  void attend_head(const Segment& segment, const Heads& head, const float* packed,
                   std::size_t index, const Heads& next) const {
    const std::size_t width = head.queries.width;
    const std::size_t keys = segment.keys.size;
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
      weigh(scores, first, index);
      multiply({as_words(scores)}, value_panels, head.out.rows(first, count), Write::kReplace,
               {wanted.values});
    }
  }

  // Turns scores into weights.
  void weigh(Rows scores, std::size_t first_query, std::size_t head) const {
    std::vector<SoftmaxRow>& rows = scratch_->seen;
    rows.resize(scores.count);
    for (std::size_t row = 0; row < scores.count; ++row)
      rows[row] = {scores[row], bias_.of(head, first_query + row)};
    softmax_rows(rows);
  }

  AttentionPattern pattern_;
  PositionBias bias_{pattern_};
  Arithmetic arithmetic_;
  AttentionScratch* scratch_;
  float* fixed_ = nullptr;  // Every segment's and head's fixed keys and values, once packed.
};

}  // namespace

std::unique_ptr<Attention> make_cpu_attention(const AttentionPattern& pattern,
                                              Arithmetic arithmetic, AttentionScratch& scratch) {
  return std::make_unique<CpuAttention>(pattern, arithmetic, scratch);
}

}  // namespace kgprobe
