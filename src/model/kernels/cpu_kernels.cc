#include <ATen/ops/from_blob.h>

#include <algorithm>

#include "model/kernels/cpu_attention.h"
#include "model/kernels/kernels.h"
#include "model/kernels/packed_matrix.h"
#include "model/kernels/row_ops.h"

namespace kgprobe {
namespace {

// Tiles that stay in L2 between the product that writes them and the step that reads them.
constexpr std::size_t kFeedForwardTile = 120;
constexpr std::size_t kVocabularyTile = 256;

void read_outputs(const std::vector<at::Tensor>& parts, std::int64_t first, Rows rows) {
  const auto size = [](std::size_t number) { return static_cast<std::int64_t>(number); };
  const at::Tensor target = at::from_blob(rows.data, {size(rows.count), size(rows.width)},
                                          {size(rows.stride), 1}, at::kFloat);
  for (const at::Tensor& part : parts) {
    const std::int64_t begin = std::max<std::int64_t>(first, 0);
    const std::int64_t end = std::min(first + target.size(0), part.size(0));
    if (begin < end) target.slice(0, begin - first, end - first).copy_(part.slice(0, begin, end));
    first -= part.size(0);
  }
}

class CpuKernels final : public Kernels {
 public:
  explicit CpuKernels(Arithmetic arithmetic) : arithmetic_(arithmetic) {}

  at::Device device() const override { return at::kCPU; }

  Matrix pack(const MatrixParts& parts) const override {
    Matrix matrix{.inputs = parts.weights.front().size(1)};
    for (const at::Tensor& part : parts.weights) matrix.outputs += part.size(0);
    StoredMatrix stored{.outputs = static_cast<std::size_t>(matrix.outputs),
                        .inputs = static_cast<std::size_t>(matrix.inputs),
                        .read = std::bind_front(read_outputs, parts.weights),
                        .when_read = parts.when_read,
                        .splits_off_directions = parts.is_delicate};
    if (parts.bias.defined()) {
      const auto* bias = parts.bias.data_ptr<float>();
      stored.bias.assign(bias, bias + matrix.outputs);
    }
    matrix.packed = std::make_shared<PackedMatrix>(std::move(stored), arithmetic_, arena_);
    return matrix;
  }

  // Left in its file, since a run reads few of its rows.
  at::Tensor keep_embedding(const at::Tensor& table) const override { return table; }

  void gather(const at::Tensor& table, std::span<const std::int32_t> rows,
              const at::Tensor& out) override {
    if (table.scalar_type() != at::kFloat) {
      for (std::int64_t i = 0; i < std::ssize(rows); ++i) out[i].copy_(table[rows[i]]);
      return;
    }
    const Rows source = rows_of(table);
    const Rows target = rows_of(out);
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::ranges::copy(source[rows[i]], target[i].data());
  }

  void rms_norm(const at::Tensor& x, const at::Tensor& gain, float epsilon,
                const at::Tensor& out) override {
    const Rows source = rows_of(x);
    const Rows target = rows_of(out);
    const auto* gains = gain.data_ptr<float>();
    for (std::size_t i = 0; i < source.count; ++i) {
      rms_norm_row(source[i], gains, epsilon, target[i].data());
    }
  }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    apply_linear(rows_of(x), weights, rows_of(out), Write::kReplace);
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& sum) override {
    apply_linear(rows_of(x), weights, rows_of(sum), Write::kAdd);
  }

  void add_feed_forward(const at::Tensor& x, const FeedForwardWeights& weights,
                        const at::Tensor& sum) override {
    const Rows input = rows_of(x);
    const std::size_t width = weights.out.inputs;
    const std::size_t tile =
        weights.in.packed->needs_calibration() ? input.count : kFeedForwardTile;
    for (std::size_t first = 0; first < input.count; first += tile) {
      const std::size_t count = std::min(tile, input.count - first);
      const Rows wide = tile_.rows(count, weights.in.outputs);
      const Rows hidden = wide.columns(0, width);
      apply_linear(input.rows(first, count), weights.in, wide, Write::kReplace);
      for (std::size_t i = 0; i < count; ++i) {
        activate_row(hidden[i], weights.is_gated() ? &wide[i][width] : nullptr, weights.activation);
      }
      apply_linear(hidden, weights.out, rows_of(sum).rows(first, count), Write::kAdd);
    }
  }

  void rotate(const at::Tensor& x, const at::Tensor& angles, const HeadScaling& scaling) override {
    const Rows heads = rows_of(x);
    const Rows turns = rows_of(angles);
    const float* gain = scaling.norm_gain.defined() ? scaling.norm_gain.data_ptr<float>() : nullptr;
    for (std::size_t row = 0; row < heads.count; ++row) {
      for (std::size_t column = 0; column < heads.width; column += turns.width) {
        const std::span<float> head = heads[row].subspan(column, turns.width);
        if (gain != nullptr) rms_norm_row(head, gain, scaling.norm_epsilon, head.data());
        rotate_row(head, turns[row].data(), scaling.factor);
      }
    }
  }

  std::unique_ptr<Attention> prepare_attention(const AttentionPattern& pattern) override {
    return make_cpu_attention(pattern, attention_scratch_);
  }

  std::unique_ptr<KeyCache> make_key_cache(const CacheShape& shape) const override {
    return make_cpu_key_cache(shape);
  }

  void logits(const at::Tensor& x, const Matrix& head, float cap, const at::Tensor& out) override {
    linear(x, head, out);
    const Rows rows = rows_of(out);
    for (std::size_t row = 0; cap != 0 && row < rows.count; ++row) soft_cap_row(rows[row], cap);
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                   std::span<const Pick> picks) override {
    const Rows input = rows_of(x);
    const std::size_t vocabulary = head.outputs;
    const Operand operand = operand_for(input, head);
    totals_.assign(input.count, {});
    std::vector<float> picked(picks.size());
    for (std::size_t first = 0; first < vocabulary; first += kVocabularyTile) {
      const Rows logits = tile_.rows(input.count, std::min(kVocabularyTile, vocabulary - first));
      multiply(operand, head.packed->panels().from(first), logits, Write::kReplace);
      for (std::size_t row = 0; row < input.count; ++row) {
        if (logit_cap != 0) soft_cap_row(logits[row], logit_cap);
        totals_[row].add(logits[row]);
      }
      for (std::size_t i = 0; i < picks.size(); ++i) {
        const std::size_t column = picks[i].token - first;  // Wraps around for earlier tiles.
        if (column < logits.width) picked[i] = logits[picks[i].row][column];
      }
    }
    for (std::size_t i = 0; i < picks.size(); ++i) {
      picked[i] = static_cast<float>(picked[i] - totals_[picks[i].row].value());
    }
    return picked;
  }

 private:
  Operand operand_for(Rows x, const Matrix& weights) {
    if (weights.packed->needs_calibration()) weights.packed->calibrate(x);
    return weights.packed->prepare(x, operand_scratch_);
  }

  void apply_linear(Rows x, const Matrix& weights, Rows out, Write write) {
    const Operand operand = operand_for(x, weights);
    multiply(operand, weights.packed->panels(), out, write);
  }

  Arithmetic arithmetic_;
  mutable WeightArena arena_;
  OperandScratch operand_scratch_;
  std::vector<LogSumExp> totals_;
  Scratch tile_;
  AttentionScratch attention_scratch_;
};

}  // namespace

std::unique_ptr<Kernels> make_cpu_kernels(Arithmetic arithmetic) {
  return std::make_unique<CpuKernels>(arithmetic);
}

}  // namespace kgprobe
