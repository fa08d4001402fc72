#include "model/cuda/tuned_kernels.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>

#include <numeric>

#include "base/lists.h"
#include "model/kernels/upload.h"

namespace kgprobe::cuda {
namespace {

// The picks in the order of their rows.
struct SortedPicks {
  std::vector<int> firsts;  // For each row, and one more.
  std::vector<int> tokens;
  std::vector<int> places;  // Where each pick went.
};

SortedPicks sort_by_row(std::span<const Pick> picks, std::int64_t rows) {
  SortedPicks sorted{std::vector<int>(rows + 1), std::vector<int>(picks.size()), {}};
  for (const Pick& pick : picks) ++sorted.firsts[pick.row + 1];
  std::partial_sum(sorted.firsts.begin(), sorted.firsts.end(), sorted.firsts.begin());
  std::vector<int> next = sorted.firsts;
  for (const Pick& pick : picks)
    sorted.tokens[sorted.places.emplace_back(next[pick.row]++)] = pick.token;
  return sorted;
}

class TunedKernels final : public Kernels {
 public:
  TunedKernels(std::shared_ptr<const Program> program, at::ScalarType weight_type)
      : program_(std::move(program)),
        plain_(make_aten_kernels(program_->device(), {weight_type, program_->type()})) {}

  at::Device device() const override { return program_->device(); }
  at::ScalarType activation_type() const override { return program_->type(); }
  bool prefers_large_operations() const override { return true; }

  Matrix pack(const MatrixParts& parts) const override { return plain_->pack(parts); }
  at::Tensor keep_embedding(const at::Tensor& table) const override {
    return plain_->keep_embedding(table);
  }
  void gather(const at::Tensor& table, std::span<const std::int32_t> rows,
              const at::Tensor& out) override {
    plain_->gather(table, rows, out);
  }
  void logits(const at::Tensor& x, const Matrix& head, float cap, const at::Tensor& out) override {
    plain_->logits(x, head, cap, out);
  }

  void normalise(const Normed& x, const at::Tensor& out) override {
    const bool is_float = out.scalar_type() == at::kFloat;
    const std::int64_t width = x.rows.size(1);
    const NormArguments arguments{
        .rows = program_->floats_of(x.rows),
        .stride = x.rows.stride(0),
        .pending = x.pending.defined() ? program_->rows_of(x.pending) : nullptr,
        .gain = program_->floats_of(x.gain),
        .bias = program_->floats_of(x.bias),
        .out = is_float ? program_->floats_of(out) : program_->rows_of(out),
        .out_stride = out.stride(0),
        .width = static_cast<int>(width),
        .epsilon = x.epsilon,
        .is_out_float = is_float};
    program_->launch(arguments, {x.rows.size(0)}, threads_for_row<NormArguments>(width));
  }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    at::Tensor result = out;
    const at::Tensor matrix = weights.data.to(activation_type()).t();
    if (weights.bias.defined()) {
      at::addmm_out(result, weights.bias, x, matrix);
    } else {
      at::mm_out(result, x, matrix);
    }
  }

  void normed_linear(const Normed& x, const Matrix& weights, const at::Tensor& out) override {
    const at::Tensor normed = new_rows(x.rows.size(0), weights.inputs);
    normalise(x, normed);
    linear(normed, weights, out);
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, Residual& sum) override {
    const at::Tensor product = new_rows(x.size(0), weights.outputs);
    linear(x, weights, product);
    sum.add_later(product);
  }

  void add_feed_forward(const Normed& x, const FeedForwardWeights& weights,
                        Residual& sum) override {
    const std::int64_t width = weights.out.inputs;
    const at::Tensor wide = new_rows(x.rows.size(0), weights.in.outputs);
    normed_linear(x, weights.in, wide);
    program_->launch(
        ActivateArguments{program_->rows_of(wide), wide.stride(0), static_cast<int>(width),
                          static_cast<int>(weights.activation), weights.in.is_gated},
        {wide.size(0)}, threads_for_row<ActivateArguments>(width));
    add_linear(wide.narrow(1, 0, width), weights.out, sum);
  }

  void rotate(const at::Tensor& x, const at::Tensor& angles, const HeadScaling& scaling) override {
    const RotateArguments arguments{.rows = program_->rows_of(x),
                                    .stride = x.stride(0),
                                    .angles = program_->floats_of(angles),
                                    .angle_stride = angles.stride(0),
                                    .gain = program_->floats_of(scaling.norm_gain),
                                    .row_count = static_cast<int>(x.size(0)),
                                    .heads = static_cast<int>(x.size(1) / angles.size(1)),
                                    .head_width = static_cast<int>(angles.size(1)),
                                    .epsilon = scaling.norm_epsilon,
                                    .factor = scaling.factor};
    const std::int64_t threads =
        x.size(0) * arguments.heads * (program_->variant().head_width / 2 / kChunk);
    program_->launch(arguments, {((threads - 1) / RotateArguments::kMaxThreads) + 1});
  }

  std::unique_ptr<Attention> prepare_attention(const AttentionPattern& pattern) override {
    return make_attention(*program_, pattern);
  }

  std::unique_ptr<KvCache> make_kv_cache(const CacheShape& shape) const override {
    return cuda::make_kv_cache(*program_, shape);
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                   std::span<const Pick> picks) override {
    const SortedPicks sorted = sort_by_row(picks, x.size(0));
    const at::Tensor picked = at::empty({std::ssize(picks)}, floats());
    DeviceList<int> firsts;
    DeviceList<int> tokens;
    PickArguments arguments{.logits = nullptr,
                            .first_picks = firsts.upload(sorted.firsts, device()),
                            .tokens = tokens.upload(sorted.tokens, device()),
                            .out = program_->floats_of(picked),
                            .vocabulary = static_cast<int>(head.outputs),
                            .cap = logit_cap};
    const Matrix ready{.data = head.data.to(activation_type())};
    const auto most_rows = static_cast<std::int64_t>(kLogitBytes / sizeof(float) / head.outputs);
    for (const at::Tensor& rows : x.split(std::max<std::int64_t>(most_rows, 1))) {
      const at::Tensor all = at::empty({rows.size(0), head.outputs}, floats());
      logits(rows, ready, 0, all);
      arguments.logits = program_->floats_of(all);
      program_->launch(arguments, {rows.size(0)}, threads_for_row<PickArguments>(head.outputs));
      arguments.first_picks += rows.size(0);
    }
    const at::Tensor result = picked.cpu();  // The batch's one wait for the device.
    const float* const values = result.data_ptr<float>();
    return mapped(sorted.places, [&](int place) { return values[place]; });
  }

 private:
  // libtorch keeps freed memory for the same stream, so this costs no call to the driver.
  at::Tensor new_rows(std::int64_t rows, std::int64_t width) const {
    return at::empty({rows, width}, activations());
  }

  std::shared_ptr<const Program> program_;
  std::unique_ptr<Kernels> plain_;
};

}  // namespace

std::unique_ptr<Kernels> make_tuned_kernels(std::shared_ptr<const Program> program,
                                            at::ScalarType weight_type) {
  return std::make_unique<TunedKernels>(std::move(program), weight_type);
}

}  // namespace kgprobe::cuda
