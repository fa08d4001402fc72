#include "model/kernels/aten_attention.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace kgprobe {
namespace {

using RowLists = std::vector<std::vector<std::int32_t>>;

// One side of every segment, padded to a common length by repeating its last row.
struct PaddedRows {
  at::Tensor rows;  // [segments, length]
  // Where the real rows are among them. A boolean index would make the host wait for its count.
  at::Tensor real_places;
};

PaddedRows pad(const RowLists& lists, at::Device device) {
  constexpr std::size_t kAlignment = 16;  // What the fused kernels want of a mask's rows.
  const std::size_t longest = std::ranges::max(lists, {}, &RowLists::value_type::size).size();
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
at::Tensor score_offsets(const AttentionPattern& pattern, const PaddedRows& queries,
                         const PaddedRows& keys) {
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
    std::vector<std::int32_t> shifts(
        pattern.segments.size());  // From a query's row to its position.
    for (std::size_t i = 0; i < shifts.size(); ++i) {
      const RowRange rows = pattern.segments[i].queries;
      shifts[i] =
          static_cast<std::int32_t>(std::ssize(pattern.cached_rows[i]) - rows.size - rows.begin);
    }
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

class AtenAttention final : public Attention {
 public:
  AtenAttention(const AttentionPattern& pattern, at::Device device, at::ScalarType dtype)
      : heads_(pattern.heads),
        heads_per_key_(pattern.heads_per_key),
        score_cap_(pattern.score_cap),
        dtype_(dtype) {
    RowLists queries;
    RowLists keys;
    for (const auto& segment : pattern.segments) {
      auto& rows = queries.emplace_back(segment.queries.size);
      std::iota(rows.begin(), rows.end(), segment.queries.begin);
      keys.push_back(pattern.key_rows(segment));
    }
    queries_ = pad(queries, device);
    keys_ = pad(pattern.cached_rows.empty() ? keys : pattern.cached_rows, device);
    offsets_ = score_offsets(pattern, queries_, keys_).to(dtype).contiguous();
  }

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) override {
    const at::Tensor query = by_head(queries, queries_, 1);
    const at::Tensor key = by_head(keys, keys_, heads_per_key_);
    const at::Tensor value = values.is_same(keys) ? key : by_head(values, keys_, heads_per_key_);
    const at::Tensor mixed = score_cap_ == 0 ? at::scaled_dot_product_attention(
                                                   query, key, value, offsets_, /*dropout_p=*/0,
                                                   /*is_causal=*/false, /*scale=*/1.0)
                                             : capped_attention(query, key, value);
    out.copy_(
        mixed.transpose(1, 2).reshape({-1, out.size(1)}).index_select(0, queries_.real_places));
  }

 private:
  // [segments, heads, length, head width]. The fused kernels that take a mask want a key for each
  // head.
  at::Tensor by_head(const at::Tensor& x, const PaddedRows& padded, std::int64_t repeats) const {
    const at::Tensor heads =
        x.to(dtype_).index({padded.rows}).unflatten(2, {heads_ / repeats, 1, -1});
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
};

}  // namespace

at::Tensor upload(std::span<const std::int32_t> values, at::Device device) {
  const at::Tensor staged =
      at::empty({std::ssize(values)}, at::dtype(at::kLong).pinned_memory(device.is_cuda()));
  std::ranges::copy(values, staged.data_ptr<std::int64_t>());
  return staged.to(device, at::kLong, /*non_blocking=*/true);
}

std::unique_ptr<Attention> make_aten_attention(const AttentionPattern& pattern, at::Device device,
                                               at::ScalarType dtype) {
  return std::make_unique<AtenAttention>(pattern, device, dtype);
}

}  // namespace kgprobe
