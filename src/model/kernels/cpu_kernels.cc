#include <ATen/ops/empty.h>

#include <algorithm>

#include "model/kernels/kernels.h"
#include "model/kernels/matmul.h"
#include "model/kernels/row_ops.h"

namespace kgprobe {
namespace {

// Tiles that stay in L2 between the product that writes them and the step that reads them.
constexpr std::size_t kQueryTile = 96;
constexpr std::size_t kFeedForwardTile = 120;
constexpr std::size_t kVocabularyTile = 256;

Rows rows_of(const at::Tensor& tensor) {
  return {.data = tensor.data_ptr<float>(),
          .count = static_cast<std::size_t>(tensor.size(0)),
          .width = static_cast<std::size_t>(tensor.size(1)),
          .stride = static_cast<std::size_t>(tensor.stride(0))};
}

const float* panels_of(const Matrix& weights) { return weights.data.const_data_ptr<float>(); }

class CpuKernels final : public Kernels {
 public:
  at::Device device() const override { return at::kCPU; }

  Matrix pack(const at::Tensor& weights) const override {
    const at::Tensor plain = weights.to(at::kFloat).contiguous();
    const auto size = static_cast<std::int64_t>(packed_size(plain.size(0), plain.size(1)));
    Matrix matrix{
        .data = at::empty({size}, at::kFloat), .outputs = plain.size(0), .inputs = plain.size(1)};
    pack_by_output(rows_of(plain), matrix.data.data_ptr<float>());
    return matrix;
  }

  at::Tensor keep_embedding(const at::Tensor& table) const override {
    return table.to(at::kFloat, /*non_blocking=*/false, /*copy=*/true);
  }

  void embed(const at::Tensor& table, std::span<const TokenId> ids,
             const at::Tensor& out) override {
    const Rows source = rows_of(table);
    const Rows target = rows_of(out);
    for (std::size_t i = 0; i < ids.size(); ++i)
      std::ranges::copy(source[ids[i]], target[i].data());
  }

  void rms_norm(const at::Tensor& x, const at::Tensor& gain, float epsilon,
                const at::Tensor& out) override {
    const Rows source = rows_of(x);
    const Rows target = rows_of(out);
    const float* gains = gain.const_data_ptr<float>();
    for (std::size_t i = 0; i < source.count; ++i) {
      rms_norm_row(source[i], gains, epsilon, target[i].data());
    }
  }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    multiply(rows_of(x), panels_of(weights), rows_of(out), Write::kReplace);
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& sum) override {
    multiply(rows_of(x), panels_of(weights), rows_of(sum), Write::kAdd);
  }

  void add_feed_forward(const at::Tensor& x, const FeedForwardWeights& weights,
                        const at::Tensor& sum) override {
    const Rows input = rows_of(x);
    const std::size_t width = weights.out.inputs;
    for (std::size_t first = 0; first < input.count; first += kFeedForwardTile) {
      const std::size_t count = std::min(kFeedForwardTile, input.count - first);
      const Rows wide = tile_.rows(count, weights.in.outputs);
      const Rows hidden = wide.columns(0, width);
      multiply(input.rows(first, count), panels_of(weights.in), wide, Write::kReplace);
      for (std::size_t i = 0; i < count; ++i) {
        activate_row(hidden[i], weights.is_gated() ? &wide[i][width] : nullptr, weights.activation);
      }
      multiply(hidden, panels_of(weights.out), rows_of(sum).rows(first, count), Write::kAdd);
    }
  }

  void attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
              const AttentionPattern& pattern, const at::Tensor& out) override {
    const std::size_t width = queries.size(1) / pattern.heads;
    for (const auto& segment : pattern.segments) {
      for (std::int64_t head = 0; head < pattern.heads; ++head) {
        const auto part = [&](const at::Tensor& tensor, RowRange range) {
          return rows_of(tensor).rows(range.begin, range.size).columns(head * width, width);
        };
        const std::span<const float> bias = pattern.position_bias.defined()
                                                ? rows_of(pattern.position_bias)[head]
                                                : std::span<float>();
        attend_head(
            part(queries, segment.queries), part(keys, segment.keys), part(values, segment.keys),
            part(out, segment.queries),
            [&](std::int64_t query) { return score_offsets(pattern.trie, bias, segment, query); });
      }
    }
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head,
                                   std::span<const Pick> picks) override {
    const Rows input = rows_of(x);
    const std::size_t vocabulary = head.outputs;
    std::vector<LogSumExp> totals(input.count);
    std::vector<float> picked(picks.size());
    for (std::size_t first = 0; first < vocabulary; first += kVocabularyTile) {
      const Rows logits = tile_.rows(input.count, std::min(kVocabularyTile, vocabulary - first));
      multiply(input, panels_of(head) + (first * input.width), logits, Write::kReplace);
      for (std::size_t row = 0; row < input.count; ++row) totals[row].add(logits[row]);
      for (std::size_t i = 0; i < picks.size(); ++i) {
        const std::size_t column = picks[i].token - first;  // Wraps around for earlier tiles.
        if (column < logits.width) picked[i] = logits[picks[i].row][column];
      }
    }
    for (std::size_t i = 0; i < picks.size(); ++i) {
      picked[i] = static_cast<float>(picked[i] - totals[picks[i].row].value());
    }
    return picked;
  }

 private:
  template <typename Offsets>
  void attend_head(Rows queries, Rows keys, Rows values, Rows out, const Offsets& offsets_of) {
    float* packed_keys = keys_.floats(packed_size(keys.count, keys.width));
    float* packed_values = values_.floats(packed_size(values.width, values.count));
    pack_by_output(keys, packed_keys);
    pack_by_input(values, packed_values);
    for (std::size_t first = 0; first < queries.count; first += kQueryTile) {
      const std::size_t count = std::min(kQueryTile, queries.count - first);
      // As wide as whole panels, which the product writes fastest.
      const Rows padded = tile_.rows(count, packed_size(keys.count, 1));
      const Rows scores = padded.columns(0, keys.count);
      multiply(queries.rows(first, count), packed_keys, padded, Write::kReplace);
      for (std::size_t i = 0; i < count; ++i) {
        softmax_row(scores[i], offsets_of(static_cast<std::int64_t>(first + i)));
      }
      multiply(scores, packed_values, out.rows(first, count), Write::kReplace);
    }
  }

  // The bias and the mask of a segment's `query`-th row, or null if it has neither.
  const float* score_offsets(const TokenTrie* trie, std::span<const float> bias,
                             const AttentionPattern::Segment& segment, std::int64_t query) {
    const std::int64_t reach = std::ssize(bias) / 2;
    if (trie == nullptr) {
      if (bias.empty()) return nullptr;
      if (query <= reach && segment.keys.size - 1 - query <= reach) return &bias[reach - query];
    }
    float* offsets = offsets_.floats(segment.keys.size);
    const std::int64_t row = segment.queries.begin + query;
    for (std::int64_t i = 0; i < segment.keys.size; ++i) {
      const std::int64_t key = segment.keys.begin + i;
      const std::int64_t distance =
          trie != nullptr ? trie->depth[key] - trie->depth[row] : i - query;
      const bool is_seen = trie == nullptr || (key <= row && row < trie->subtree_end[key]);
      const float offset = bias.empty() ? 0 : bias[reach + std::clamp(distance, -reach, reach)];
      offsets[i] = is_seen ? offset : -std::numeric_limits<float>::infinity();
    }
    return offsets;
  }

  Scratch tile_;
  Scratch keys_;
  Scratch values_;
  Scratch offsets_;
};

}  // namespace

std::unique_ptr<Kernels> make_cpu_kernels() { return std::make_unique<CpuKernels>(); }

}  // namespace kgprobe
