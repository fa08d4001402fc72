#include <ATen/ATen.h>

#include <algorithm>
#include <limits>

#include "model/kernels/kernels.h"

namespace kgprobe {
namespace {

constexpr std::int64_t kVocabularyTile = 4096;

at::Tensor activate(const at::Tensor& x, Activation activation) {
  if (activation == Activation::kRelu) return at::relu(x);
  if (activation == Activation::kSilu) return at::silu(x);
  return at::gelu(x, activation == Activation::kGeluTanh ? "tanh" : "none");
}

// One side of every segment, padded to a common length by repeating its last row.
struct PaddedRows {
  at::Tensor rows;     // [segments, longest]
  at::Tensor is_real;  // [segments, longest]
};

class AtenKernels final : public Kernels {
 public:
  AtenKernels(at::Device device, at::ScalarType dtype) : device_(device), dtype_(dtype) {}

  at::Device device() const override { return device_; }

  Matrix pack(const at::Tensor& weights) const override {
    return {.data = keep_embedding(weights), .outputs = weights.size(0), .inputs = weights.size(1)};
  }

  at::Tensor keep_embedding(const at::Tensor& table) const override {
    return table.to(device_, dtype_, /*non_blocking=*/false, /*copy=*/true).contiguous();
  }

  void embed(const at::Tensor& table, std::span<const TokenId> ids,
             const at::Tensor& out) override {
    out.copy_(table.index_select(0, upload(ids)));
  }

  void rms_norm(const at::Tensor& x, const at::Tensor& gain, float epsilon,
                const at::Tensor& out) override {
    out.copy_(at::rms_norm(x, {x.size(1)}, gain, epsilon));
  }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    out.copy_(product(x, weights.data));
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& sum) override {
    sum.add_(product(x, weights.data));
  }

  void add_feed_forward(const at::Tensor& x, const FeedForwardWeights& weights,
                        const at::Tensor& sum) override {
    const std::int64_t width = weights.out.inputs;
    const at::Tensor wide = product(x, weights.in.data);
    const at::Tensor hidden = activate(wide.narrow(1, 0, width), weights.activation);
    if (weights.is_gated()) hidden.mul_(wide.narrow(1, width, width));
    add_linear(hidden, weights.out, sum);
  }

  void attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
              const AttentionPattern& pattern, const at::Tensor& out) override {
    const PaddedRows query_rows = pad(pattern, &AttentionPattern::Segment::queries);
    const PaddedRows key_rows = pad(pattern, &AttentionPattern::Segment::keys);
    const auto by_head = [&](const at::Tensor& x, const PaddedRows& padded) {
      // [segments, heads, longest, head width]
      return x.index({padded.rows}).unflatten(2, {pattern.heads, -1}).transpose(1, 2);
    };
    const at::Tensor mixed = at::scaled_dot_product_attention(
        by_head(queries, query_rows), by_head(keys, key_rows), by_head(values, key_rows),
        score_offsets(pattern, query_rows, key_rows), /*dropout_p=*/0, /*is_causal=*/false,
        /*scale=*/1.0);
    out.copy_(mixed.transpose(1, 2).flatten(2).index({query_rows.is_real}));
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head,
                                   std::span<const Pick> picks) override {
    std::vector<std::int32_t> rows;
    TokenIds tokens;
    for (const Pick& pick : picks) {
      rows.push_back(static_cast<std::int32_t>(pick.row));
      tokens.push_back(pick.token);
    }
    const at::Tensor row = upload(rows);      // [picks]
    const at::Tensor token = upload(tokens);  // [picks]
    at::Tensor picked = at::zeros({row.size(0)}, x.options());
    std::vector<at::Tensor> tile_sums;
    for (std::int64_t first = 0; first < head.outputs; first += kVocabularyTile) {
      const at::Tensor logits = product(x, head.data.slice(0, first, first + kVocabularyTile));
      const at::Tensor column = (token - first).clamp(0, logits.size(1) - 1);
      picked = at::where(column + first == token, logits.index({row, column}), picked);
      tile_sums.push_back(logits.logsumexp(1));
    }
    const at::Tensor result = (picked - at::stack(tile_sums).logsumexp(0).index({row})).cpu();
    return {result.const_data_ptr<float>(), result.const_data_ptr<float>() + result.numel()};
  }

 private:
  at::Tensor upload(std::span<const std::int32_t> values) const {
    return at::tensor(at::ArrayRef(values.data(), values.size())).to(device_, at::kLong);
  }

  at::Tensor product(const at::Tensor& x, const at::Tensor& weights) const {
    return at::linear(x.to(dtype_), weights).to(at::kFloat);
  }

  PaddedRows pad(const AttentionPattern& pattern,
                 RowRange AttentionPattern::Segment::* side) const {
    std::vector<std::int32_t> begins;
    std::vector<std::int32_t> sizes;
    for (const auto& segment : pattern.segments) {
      begins.push_back(static_cast<std::int32_t>((segment.*side).begin));
      sizes.push_back(static_cast<std::int32_t>((segment.*side).size));
    }
    const at::Tensor size = upload(sizes).unsqueeze(1);
    const at::Tensor offset = at::arange(std::ranges::max(sizes), size.options()).unsqueeze(0);
    return {.rows = upload(begins).unsqueeze(1) + at::minimum(offset, size - 1),
            .is_real = offset < size};
  }

  // The position bias and the mask in one: [segments, heads or 1, queries or 1, keys].
  at::Tensor score_offsets(const AttentionPattern& pattern, const PaddedRows& queries,
                           const PaddedRows& keys) const {
    const at::Tensor query = queries.rows.unsqueeze(2);
    const at::Tensor key = keys.rows.unsqueeze(1);
    at::Tensor is_seen = keys.is_real.unsqueeze(1);
    at::Tensor distance = key - query;
    if (pattern.trie != nullptr) {
      const at::Tensor depth = upload(pattern.trie->depth);
      is_seen = is_seen & (key <= query) & (query < upload(pattern.trie->subtree_end).index({key}));
      distance = depth.index({key}) - depth.index({query});
    }
    at::Tensor bias = at::zeros({}, at::dtype(at::kFloat).device(device_));
    if (pattern.position_bias.defined()) {
      const std::int64_t reach = pattern.position_bias.size(1) / 2;
      const at::Tensor column = distance.clamp(-reach, reach) + reach;
      bias = pattern.position_bias.t().index({column}).permute({0, 3, 1, 2});
    }
    return at::where(is_seen.unsqueeze(1), bias, -std::numeric_limits<float>::infinity())
        .contiguous();
  }

  at::Device device_;
  at::ScalarType dtype_;
};

}  // namespace

std::unique_ptr<Kernels> make_aten_kernels(at::Device device, at::ScalarType dtype) {
  return std::make_unique<AtenKernels>(device, dtype);
}

}  // namespace kgprobe
