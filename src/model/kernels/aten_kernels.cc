#include <ATen/ATen.h>

#include <algorithm>

#include "model/kernels/aten_attention.h"
#include "model/kernels/kernels.h"

namespace kgprobe {
namespace {

constexpr std::int64_t kVocabularySlice = 8192;

at::Tensor activate(const at::Tensor& x, Activation activation) {
  if (activation == Activation::kRelu) return at::relu(x);
  if (activation == Activation::kSilu) return at::silu(x);
  return at::gelu(x, activation == Activation::kGeluTanh ? "tanh" : "none");
}

at::Tensor rows_after(const Normed& x) {
  return at::rms_norm(x.rows, {x.rows.size(1)}, x.gain, x.epsilon);
}

at::Tensor capped(const at::Tensor& logits, float cap) {
  return cap == 0 ? logits : logits.div_(cap).tanh_().mul_(cap);
}

class AtenKernels final : public Kernels {
 public:
  AtenKernels(at::Device device, at::ScalarType dtype) : device_(device), dtype_(dtype) {}

  at::Device device() const override { return device_; }

  Matrix pack(const MatrixParts& parts) const override {
    std::vector<at::Tensor> kept;
    kept.reserve(parts.weights.size());
    for (const at::Tensor& part : parts.weights) kept.push_back(keep_embedding(part));
    const at::Tensor data = kept.size() == 1 ? kept.front() : at::cat(kept);
    parts.when_read();
    return {.outputs = data.size(0),
            .inputs = data.size(1),
            .data = data,
            .bias = parts.bias,
            .is_gated = parts.is_gated};
  }

  // On a CPU, weights that are stored in this type stay in their mapped file.
  at::Tensor keep_embedding(const at::Tensor& table) const override {
    return table.to(device_, dtype_).contiguous();
  }

  void gather(const at::Tensor& table, std::span<const std::int32_t> rows,
              const at::Tensor& out) override {
    out.copy_(table.index_select(0, upload(rows, device_)));
  }

  void rms_norm(const Normed& x, const at::Tensor& out) override { out.copy_(rows_after(x)); }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    out.copy_(product(x, weights));
  }

  void normed_linear(const Normed& x, const Matrix& weights, const at::Tensor& out) override {
    linear(rows_after(x), weights, out);
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& sum) override {
    sum.add_(product(x, weights));
  }

  void add_feed_forward(const Normed& x, const FeedForwardWeights& weights,
                        const at::Tensor& sum) override {
    const std::int64_t width = weights.out.inputs;
    const at::Tensor wide = product(rows_after(x), weights.in);
    const at::Tensor hidden = activate(wide.narrow(1, 0, width), weights.activation);
    if (weights.in.is_gated) hidden.mul_(wide.narrow(1, width, width));
    add_linear(hidden, weights.out, sum);
  }

  void rotate(const at::Tensor& x, const at::Tensor& angles, const HeadScaling& scaling) override {
    const at::Tensor heads = x.unflatten(1, {-1, angles.size(1)});  // [rows, heads, head width]
    if (scaling.norm_gain.defined()) {
      heads.copy_(at::rms_norm(heads, {angles.size(1)}, scaling.norm_gain, scaling.norm_epsilon));
    }
    const auto halves = heads.chunk(2, 2);
    const auto cosine_sine = (angles * scaling.factor).unsqueeze(1).chunk(2, 2);
    const at::Tensor crossed = halves[0] * cosine_sine[1];
    halves[0].mul_(cosine_sine[0]).addcmul_(halves[1], cosine_sine[1], -1);
    halves[1].mul_(cosine_sine[0]).add_(crossed);
  }

  std::unique_ptr<Attention> prepare_attention(const AttentionPattern& pattern) override {
    return make_aten_attention(pattern, device_, attention_type());
  }

  std::unique_ptr<KeyCache> make_key_cache(const CacheShape& shape) const override {
    return make_aten_key_cache(shape, device_, attention_type());
  }

  void logits(const at::Tensor& x, const Matrix& head, float cap, const at::Tensor& out) override {
    out.copy_(capped(wide_product(x, head.data), cap));
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                   std::span<const Pick> picks) override {
    std::vector<std::int32_t> rows;
    TokenIds tokens;
    for (const Pick& pick : picks) {
      rows.push_back(static_cast<std::int32_t>(pick.row));
      tokens.push_back(pick.token);
    }
    const at::Tensor row = upload(rows, device_);      // [picks]
    const at::Tensor token = upload(tokens, device_);  // [picks]

    at::Tensor picked = at::zeros({row.size(0)}, x.options());
    std::vector<at::Tensor> tile_sums;
    for (std::int64_t first = 0; first < head.outputs; first += kVocabularySlice) {
      const at::Tensor logits =
          capped(wide_product(x, head.data.slice(0, first, first + kVocabularySlice)), logit_cap);
      const at::Tensor column = (token - first).clamp(0, logits.size(1) - 1);
      picked = at::where(column + first == token, logits.index({row, column}), picked);
      tile_sums.push_back(logits.logsumexp(1));
    }
    // The batch's one wait for the device.
    const at::Tensor result = (picked - at::stack(tile_sums).logsumexp(0).index({row})).cpu();
    return {result.data_ptr<float>(), result.data_ptr<float>() + result.numel()};
  }

 private:
  // On a CPU, attention is a small part of the work and gains nothing from a narrower type.
  at::ScalarType attention_type() const { return device_.is_cpu() ? at::kFloat : dtype_; }

  // In `dtype_`.
  at::Tensor product(const at::Tensor& x, const Matrix& weights) const {
    if (!weights.bias.defined()) return at::linear(x.to(dtype_), weights.data);
    return at::linear(x.to(dtype_), weights.data, weights.bias.to(dtype_));
  }

  // In float32, since bfloat16 would round a logit of 20 by up to 0.06.
  at::Tensor wide_product(const at::Tensor& x, const at::Tensor& weights) const {
    if (device_.is_cuda() && dtype_ != at::kFloat)
      return at::mm(x.to(dtype_), weights.t(), at::kFloat);
    return at::linear(x, weights.to(at::kFloat));
  }

  at::Device device_;
  at::ScalarType dtype_;
};

}  // namespace

std::unique_ptr<Kernels> make_aten_kernels(at::Device device, at::ScalarType dtype) {
  return std::make_unique<AtenKernels>(device, dtype);
}

}  // namespace kgprobe
