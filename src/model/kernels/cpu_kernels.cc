#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>

#include "model/kernels/cpu_attention.h"
#include "model/kernels/kernels.h"
#include "model/kernels/packed_matrix.h"
#include "model/kernels/row_ops.h"
#include "model/kernels/spare_cores.h"

namespace kgprobe {
namespace {

// Tiles that stay in L2 between the product that writes them and the step that reads them.
constexpr std::size_t kRowTile = 96;
constexpr std::size_t kHiddenTile = 128;
constexpr std::size_t kVocabularyTile = 256;

// A gated pair's outputs take turns by the tile, so that the product meets both halves together.
std::vector<at::Tensor> in_packed_order(const std::vector<at::Tensor>& parts, bool is_gated) {
  if (!is_gated) return parts;
  std::vector<at::Tensor> ordered;
  for (std::int64_t first = 0; first < parts.front().size(0); first += kHiddenTile) {
    for (const at::Tensor& part : parts)
      ordered.push_back(part.slice(0, first, first + kHiddenTile));
  }
  return ordered;
}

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

void normalise_rows(Rows rows, const Normed& norm, Rows out) {
  const float* gain = norm.gain.defined() ? norm.gain.data_ptr<float>() : nullptr;
  const float* bias = norm.bias.defined() ? norm.bias.data_ptr<float>() : nullptr;
  for (std::size_t i = 0; i < out.count; ++i) {
    if (bias != nullptr) {
      layer_norm_row(rows[i], gain, bias, norm.epsilon, out[i].data());
    } else if (gain != nullptr) {
      rms_norm_row(rows[i], gain, norm.epsilon, out[i].data());
    } else {
      std::ranges::copy(rows[i], out[i].data());
    }
  }
}

// For whichever thread takes a tile.
struct TileScratch {
  OperandScratch operand;
  Scratch normed;
  Scratch hidden;
  Scratch outputs;
};

TileScratch& tile_scratch() {
  thread_local TileScratch scratch;
  return scratch;
}

// Calls `use` with the start and the size of each run of `size`, on any spare cores too.
template <typename Use>
void for_each_run(std::size_t count, std::size_t size, const Use& use) {
  in_parallel(hwy::DivCeil(count, size),
              [&](std::size_t run) { use(run * size, std::min(size, count - (run * size))); });
}

// Calls `use` with each tile's first row, its rows, and those of the next. With too few tiles for
// the threads, they take the tiles in turn and share out the columns.
template <typename Use>
void for_each_tile(Rows x, const Matrix& weights, const Use& use) {
  const std::size_t threads = threads_at_hand();
  const bool shares_rows = threads == 1 || x.count >= 4 * threads * kRowTile;
  const std::size_t most = shares_rows ? kRowTile : 2 * kRowTile;
  const std::size_t size =
      even_share(x.count, weights.packed->needs_calibration() ? x.count : most);
  const auto tile = [&](std::size_t first) {
    return first < x.count ? x.rows(first, std::min(size, x.count - first)) : Rows();
  };
  const auto take = [&](std::size_t first, std::size_t /*count*/) {
    use(first, tile(first), threads == 1 ? tile(first + size) : Rows());
  };
  if (shares_rows) {
    for_each_run(x.count, size, take);
    return;
  }
  for (std::size_t first = 0; first < x.count; first += size) take(first, size);
}

void multiply_on_any_cores(const Operand& x, const Matrix& weights, Rows out, Write write,
                           Rows next) {
  const Panels panels = weights.packed->panels();
  const std::size_t threads = threads_at_hand();
  if (threads == 1) {
    multiply(x, panels, out, write, {next});
    return;
  }
  const std::size_t strip = hwy::RoundUpTo(hwy::DivCeil(out.width, threads), panel_width());
  for_each_run(out.width, strip, [&](std::size_t first, std::size_t size) {
    multiply(x, panels.from(first), out.columns(first, size), write);
  });
}

Operand operand_for(Rows x, const Matrix& weights) {
  if (weights.packed->needs_calibration()) weights.packed->calibrate(x);
  return weights.packed->prepare(x, tile_scratch().operand);
}

Operand normed_operand(Rows tile, const Normed& norm, const Matrix& weights) {
  const Rows normed = tile_scratch().normed.rows(tile.count, tile.width);
  normalise_rows(tile, norm, normed);
  return operand_for(normed, weights);
}

void apply_linear(Rows x, const Matrix& weights, Rows out, Write write) {
  for_each_tile(x, weights, [&](std::size_t first, Rows tile, Rows next) {
    multiply_on_any_cores(operand_for(tile, weights), weights, out.rows(first, tile.count), write,
                          next);
  });
}

class CpuKernels final : public Kernels {
 public:
  CpuKernels(Arithmetic arithmetic, std::size_t packing_threads)
      : arithmetic_(arithmetic), packing_threads_(packing_threads) {}

  at::Device device() const override { return at::kCPU; }
  bool prefers_large_operations() const override { return false; }

  Matrix pack(const MatrixParts& parts) const override {
    Matrix matrix{.inputs = parts.weights.front().size(1), .is_gated = parts.is_gated};
    for (const at::Tensor& part : parts.weights) matrix.outputs += part.size(0);
    StoredMatrix stored{
        .outputs = static_cast<std::size_t>(matrix.outputs),
        .inputs = static_cast<std::size_t>(matrix.inputs),
        .read = std::bind_front(read_outputs, in_packed_order(parts.weights, parts.is_gated)),
        .when_read = parts.when_read,
        .splits_off_directions = parts.is_sensitive,
        .readers = packing_threads_};
    if (parts.bias.defined()) {
      const at::Tensor bias =
          at::cat(in_packed_order(parts.bias.chunk(parts.is_gated ? 2 : 1), parts.is_gated));
      stored.bias.assign(bias.data_ptr<float>(), bias.data_ptr<float>() + matrix.outputs);
    }
    matrix.packed = std::make_shared<PackedMatrix>(
        std::move(stored), parts.stays_exact ? Arithmetic::kFloat32 : arithmetic_, arena_);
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

  void normalise(const Normed& x, const at::Tensor& out) override {
    normalise_rows(rows_of(x.rows), x, rows_of(out));
  }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    apply_linear(rows_of(x), weights, rows_of(out), Write::kReplace);
  }

  void normed_linear(const Normed& x, const Matrix& weights, const at::Tensor& out) override {
    for_each_tile(rows_of(x.rows), weights, [&](std::size_t first, Rows tile, Rows next) {
      const Operand operand = normed_operand(tile, x, weights);
      multiply_on_any_cores(operand, weights, rows_of(out).rows(first, tile.count), Write::kReplace,
                            next);
    });
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, Residual& sum) override {
    apply_linear(rows_of(x), weights, rows_of(sum.rows()), Write::kAdd);
  }

  void add_feed_forward(const Normed& x, const FeedForwardWeights& weights,
                        Residual& sum) override {
    const std::size_t halves = weights.in.is_gated ? 2 : 1;
    const Rows out = rows_of(sum.rows());
    for_each_tile(rows_of(x.rows), weights.in, [&](std::size_t first, Rows tile, Rows next) {
      const Operand operand = normed_operand(tile, x, weights.in);
      const Rows hidden = tile_scratch().hidden.rows(tile.count, weights.out.inputs);
      for_each_run(hidden.width, kHiddenTile, [&](std::size_t column, std::size_t size) {
        const Rows wide = tile_scratch().outputs.rows(tile.count, halves * size);
        multiply(operand, weights.in.packed->panels().from(halves * column), wide, Write::kReplace);
        activate_rows(wide, weights.activation, hidden.columns(column, size));
      });
      multiply_on_any_cores(operand_for(hidden, weights.out), weights.out,
                            out.rows(first, tile.count), Write::kAdd, next);
    });
  }

  void rotate(const at::Tensor& x, const at::Tensor& angles, const HeadScaling& scaling) override {
    const Rows heads = rows_of(x);
    const Rows turns = rows_of(angles);
    const float* gain = scaling.norm_gain.defined() ? scaling.norm_gain.data_ptr<float>() : nullptr;
    for_each_run(heads.count, kRowTile, [&](std::size_t first, std::size_t count) {
      for (std::size_t row = first; row < first + count; ++row) {
        prefetch(heads, row + 2);
        for (std::size_t column = 0; column < heads.width; column += turns.width) {
          const std::span<float> head = heads[row].subspan(column, turns.width);
          if (gain != nullptr) rms_norm_row(head, gain, scaling.norm_epsilon, head.data());
          rotate_row(head, turns[row].data(), scaling.factor);
        }
      }
    });
  }

  std::unique_ptr<Attention> prepare_attention(const AttentionPattern& pattern) override {
    if (pattern.trie != nullptr) return make_cpu_trie_attention(pattern, rounds_scores(), entries_);
    // Rounding T5's self-attention too would save 2% of the time, and add a tenth to the error.
    const Arithmetic products =
        pattern.has_fixed_keys ? cross_attention_arithmetic(arithmetic_) : Arithmetic::kFloat32;
    return make_cpu_attention(pattern, products, attention_scratch_);
  }

  std::unique_ptr<KvCache> make_kv_cache(const CacheShape& shape) const override {
    return make_cpu_kv_cache(shape, rounds_scores());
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
      const Rows logits =
          tile_scratch().outputs.rows(input.count, std::min(kVocabularyTile, vocabulary - first));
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
  bool rounds_scores() const {
    return is_int8(arithmetic_) || arithmetic_ == Arithmetic::kBfloat16;
  }

  Arithmetic arithmetic_;
  std::size_t packing_threads_;
  mutable WeightArena arena_;
  std::vector<LogSumExp> totals_;
  Scratch entries_;
  AttentionScratch attention_scratch_;
};

}  // namespace

std::unique_ptr<Kernels> make_cpu_kernels(Arithmetic arithmetic, std::size_t packing_threads) {
  return std::make_unique<CpuKernels>(arithmetic, packing_threads);
}

}  // namespace kgprobe
