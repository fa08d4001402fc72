#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>

#include "model/kernels/attention.h"
#include "model/kernels/upload.h"

namespace kgprobe {
namespace {

struct SegmentRows {
  std::vector<std::int32_t> queries;
  std::vector<std::int32_t> keys;
};

// One side of every segment, padded to a common length by repeating its last row.
struct PaddedRows {
  at::Tensor rows;  // [segments, length]
  // Where the real rows are among them. A boolean index would make the host wait for its count.
  at::Tensor real_places;
};

PaddedRows pad(std::span<const SegmentRows> segments, std::vector<std::int32_t> SegmentRows::* side,
               at::Device device) {
  constexpr std::size_t kAlignment = 16;  // What the fused kernels want of a mask's rows.
  const auto lists = segments | std::views::transform(side);
  std::size_t longest = 0;
  for (const auto& list : lists) longest = std::max(longest, list.size());
  const std::size_t length = (longest + kAlignment - 1) / kAlignment * kAlignment;
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> places;
  for (const auto& list : lists) {
    for (std::size_t i = 0; i < length; ++i) {
      if (i < list.size()) places.push_back(static_cast<std::int32_t>(rows.size()));
      rows.push_back(list[std::min(i, list.size() - 1)]);
    }
  }
  return {.rows = upload(rows, device).view({std::ssize(lists), -1}),
          .real_places = upload(places, device)};
}

// The position bias and the mask in one: [segments, heads or 1, queries, keys].
at::Tensor score_offsets(const AttentionPattern& pattern, std::span<const SegmentRows> segments,
                         const PaddedRows& queries, const PaddedRows& keys) {
  const at::Device device = keys.rows.device();
  const at::Tensor query = queries.rows.unsqueeze(2);
  const at::Tensor key = keys.rows.unsqueeze(1);
  at::Tensor distance = key - query;
  at::Tensor is_seen = at::zeros({key.numel()}, key.options().dtype(at::kBool))
                           .index_fill_(0, keys.real_places, true)
                           .view_as(key)
                           .expand_as(distance);
  if (pattern.trie != nullptr) {
    const at::Tensor depth = upload(pattern.trie->depth, device);
    distance = depth.index({key}) - depth.index({query});
    is_seen =
        is_seen & (key <= query) & (query < upload(pattern.trie->subtree_end, device).index({key}));
  } else if (!pattern.cached_rows.empty()) {
    std::vector<std::int32_t> shifts;  // From a query's row to its position.
    for (const SegmentRows& segment : segments)
      shifts.push_back(static_cast<std::int32_t>(segment.keys.size()) - 1 - segment.queries.back());
    distance =
        at::arange(key.size(2), key.options()) - query - upload(shifts, device).view({-1, 1, 1});
    is_seen = distance <= 0;
  }
  if (pattern.window > 0) is_seen = is_seen & (distance > -pattern.window);
  at::Tensor bias = at::zeros({}, key.options().dtype(at::kFloat));
  if (pattern.position_bias.defined()) {
    const std::int64_t reach = pattern.position_bias.size(1) / 2;
    bias = pattern.position_bias.t()
               .index({distance.clamp(-reach, reach) + reach})
               .permute({0, 3, 1, 2});
  }
  return at::where(is_seen.unsqueeze(1), bias, -std::numeric_limits<float>::infinity());
}

// Some of a pattern's segments, as one call.
class PaddedAttention {
 public:
  PaddedAttention(const AttentionPattern& pattern, std::span<const SegmentRows> segments,
                  at::Device device, at::ScalarType dtype)
      : heads_(pattern.heads),
        heads_per_key_(pattern.heads_per_key),
        score_cap_(pattern.score_cap),
        dtype_(dtype),
        queries_(pad(segments, &SegmentRows::queries, device)),
        keys_(pad(segments, &SegmentRows::keys, device)),
        offsets_(score_offsets(pattern, segments, queries_, keys_).to(dtype).contiguous()),
        query_rows_(queries_.rows.flatten().index_select(0, queries_.real_places)) {}

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) const {
    const at::Tensor query = by_head(queries, queries_, 1);
    const at::Tensor key = by_head(keys, keys_, heads_per_key_);
    const at::Tensor value = by_head(values, keys_, heads_per_key_);
    const at::Tensor mixed = score_cap_ == 0 ? at::scaled_dot_product_attention(
                                                   query, key, value, offsets_, /*dropout_p=*/0,
                                                   /*is_causal=*/false, /*scale=*/1.0)
                                             : capped_attention(query, key, value);
    const at::Tensor padded = mixed.transpose(1, 2).reshape({-1, out.size(1)});
    out.index_copy_(0, query_rows_, padded.index_select(0, queries_.real_places).to(out.dtype()));
  }

 private:
  // [segments, heads, length, head width]. The fused kernels that take a mask want a key for each
  // head.
  at::Tensor by_head(const at::Tensor& x, const PaddedRows& padded, std::int64_t repeats) const {
    const at::Tensor heads =
        x.index({padded.rows}).to(dtype_).unflatten(2, {heads_ / repeats, 1, -1});
    return heads.expand({-1, -1, -1, repeats, -1}).flatten(2, 3).transpose(1, 2);
  }

  // No fused kernel has a soft cap.
  at::Tensor capped_attention(const at::Tensor& query, const at::Tensor& key,
                              const at::Tensor& value) const {
    const at::Tensor scores =
        query.matmul(key.mT()).to(at::kFloat).div_(score_cap_).tanh_().mul_(score_cap_);
    return scores.add_(offsets_).softmax(3).to(dtype_).matmul(value);
  }

  std::int64_t heads_;
  std::int64_t heads_per_key_;
  float score_cap_;
  at::ScalarType dtype_;
  PaddedRows queries_;
  PaddedRows keys_;
  at::Tensor offsets_;
  at::Tensor query_rows_;
};

class AtenAttention final : public Attention {
 public:
  AtenAttention(const AttentionPattern& pattern, at::Device device, at::ScalarType dtype) {
    std::vector<SegmentRows> segments;
    for (const auto& segment : pattern.segments) {
      SegmentRows rows{.queries = std::vector<std::int32_t>(segment.queries.size),
                       .keys = pattern.cached_rows.empty() ? pattern.key_rows(segment)
                                                           : pattern.cached_rows[segments.size()]};
      std::iota(rows.queries.begin(), rows.queries.end(), segment.queries.begin);
      segments.push_back(std::move(rows));
    }
    std::ranges::stable_sort(segments, std::greater(), [](auto& one) { return one.keys.size(); });
    for (std::span<const SegmentRows> rest = segments; !rest.empty();) {
      const std::size_t size = group_size(rest);
      groups_.emplace_back(pattern, rest.first(size), device, dtype);
      rest = rest.subspan(size);
    }
  }

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) override {
    for (const PaddedAttention& group : groups_) group.apply(queries, keys, values, out);
  }

 private:
  // Each segment gets a copy of its keys, shared ones too, so their number is bounded. And none is
  // padded to much more than twice its own.
  static std::size_t group_size(std::span<const SegmentRows> longest_first) {
    constexpr std::size_t kMaxKeys = 16384;
    const std::size_t longest = longest_first.front().keys.size();
    std::size_t size = 1;
    while (size < longest_first.size() && (size + 1) * longest <= kMaxKeys &&
           longest <= (2 * longest_first[size].keys.size()) + 16) {
      ++size;
    }
    return size;
  }

  std::vector<PaddedAttention> groups_;
};

}  // namespace

std::unique_ptr<Attention> make_aten_attention(const AttentionPattern& pattern, at::Device device,
                                               at::ScalarType dtype) {
  return std::make_unique<AtenAttention>(pattern, device, dtype);
}

}  // namespace kgprobe
