#include <ATen/ops/empty.h>
#include <sys/mman.h>

#include <algorithm>

#include "model/kernels/cpu_attention.h"
#include "model/kernels/kernels.h"
#include "model/kernels/matmul.h"
#include "model/kernels/row_ops.h"

namespace kgprobe {
namespace {

// Tiles that stay in L2 between the product that writes them and the step that reads them.
constexpr std::size_t kFeedForwardTile = 120;
constexpr std::size_t kVocabularyTile = 256;

const float* panels_of(const Matrix& weights) { return weights.data.const_data_ptr<float>(); }

void apply_linear(Rows x, const Matrix& weights, Rows out, Write write) {
  multiply(x, panels_of(weights), out, write);
  if (!weights.bias.defined()) return;
  const auto* bias = weights.bias.const_data_ptr<float>();
  for (std::size_t row = 0; row < out.count; ++row) {
    for (std::size_t column = 0; column < out.width; ++column) out[row][column] += bias[column];
  }
}

// Hands out memory in huge pages. Every batch reads all the weights, and with small pages it would
// miss the TLB every 4 KB.
class WeightArena {
 public:
  at::Tensor take(std::int64_t floats) {
    constexpr std::int64_t kPageFloats = (std::int64_t{2} << 20) / sizeof(float);
    constexpr std::int64_t kBlockFloats = 128 * kPageFloats;  // Pages never touched cost nothing.
    if (!rest_.defined() || rest_.numel() < floats) {
      const at::Tensor block =
          at::empty({std::max(floats, kBlockFloats) + kPageFloats}, at::kFloat);
      const auto address =
          reinterpret_cast<std::intptr_t>(block.data_ptr()) / std::intptr_t{sizeof(float)};
      rest_ = block.slice(0, kPageFloats - (address % kPageFloats));
      madvise(rest_.data_ptr(), rest_.nbytes(), MADV_HUGEPAGE);
    }
    at::Tensor taken = rest_.slice(0, 0, floats);
    rest_ = rest_.slice(0, floats);
    return taken;
  }

 private:
  at::Tensor rest_;
};

class CpuKernels final : public Kernels {
 public:
  at::Device device() const override { return at::kCPU; }

  Matrix pack(const at::Tensor& weights) const override {
    const std::int64_t inputs = weights.size(1);
    const auto size = static_cast<std::int64_t>(packed_size(weights.size(0), inputs));
    Matrix matrix{.data = arena_.take(size), .outputs = weights.size(0), .inputs = inputs};
    // In slices, so that a stored type is never converted all at once.
    auto* packed = matrix.data.data_ptr<float>();
    for (std::int64_t first = 0; const at::Tensor& slice : weights.split(kVocabularyTile)) {
      pack_by_output(rows_of(slice.to(at::kFloat).contiguous()), packed + (first * inputs));
      first += slice.size(0);
    }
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
    const auto* gains = gain.const_data_ptr<float>();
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
    for (std::size_t first = 0; first < input.count; first += kFeedForwardTile) {
      const std::size_t count = std::min(kFeedForwardTile, input.count - first);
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
    const float* gain =
        scaling.norm_gain.defined() ? scaling.norm_gain.const_data_ptr<float>() : nullptr;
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

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                   std::span<const Pick> picks) override {
    const Rows input = rows_of(x);
    const std::size_t vocabulary = head.outputs;
    std::vector<LogSumExp> totals(input.count);
    std::vector<float> picked(picks.size());
    for (std::size_t first = 0; first < vocabulary; first += kVocabularyTile) {
      const Rows logits = tile_.rows(input.count, std::min(kVocabularyTile, vocabulary - first));
      multiply(input, panels_of(head) + (first * input.width), logits, Write::kReplace);
      for (std::size_t row = 0; row < input.count; ++row) {
        if (logit_cap != 0) soft_cap_row(logits[row], logit_cap);
        totals[row].add(logits[row]);
      }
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
  mutable WeightArena arena_;
  Scratch tile_;
  AttentionScratch attention_scratch_;
};

}  // namespace

std::unique_ptr<Kernels> make_cpu_kernels() { return std::make_unique<CpuKernels>(); }

}  // namespace kgprobe
