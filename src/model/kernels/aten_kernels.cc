#include <ATen/ATen.h>

#include <algorithm>

#include "base/lists.h"
#include "model/kernels/kernels.h"
#include "model/kernels/upload.h"

namespace kgprobe {
namespace {

constexpr std::int64_t kVocabularySlice = 8192;
constexpr std::int64_t kConvertedAtOnce = 1 << 24;

at::Tensor activate(const at::Tensor& x, Activation activation) {
  if (activation == Activation::kRelu) return at::relu(x);
  if (activation == Activation::kSilu) return at::silu(x);
  return at::gelu(x, activation == Activation::kGeluTanh ? "tanh" : "none");
}

at::Tensor rows_after(const Normed& x) {
  if (!x.gain.defined()) return x.rows;
  if (x.bias.defined()) return at::layer_norm(x.rows, {x.rows.size(1)}, x.gain, x.bias, x.epsilon);
  return at::rms_norm(x.rows, {x.rows.size(1)}, x.gain, x.epsilon);
}

// A copy that also converts would do so on one of the host's cores.
void copy_weights(const at::Tensor& stored, const at::Tensor& out) {
  const std::int64_t step = std::max<std::int64_t>(kConvertedAtOnce / stored.size(1), 1);
  for (std::int64_t first = 0; first < stored.size(0); first += step) {
    const at::Tensor rows = stored.slice(0, first, first + step);
    out.slice(0, first, first + step)
        .copy_(rows.dtype() == out.dtype() ? rows : rows.to(out.device()));
  }
}

class AtenKernels final : public Kernels {
 public:
  AtenKernels(at::Device device, Precision precision)
      : device_(device), weight_type_(precision.weights), dtype_(precision.products) {}

  at::Device device() const override { return device_; }
  bool prefers_large_operations() const override { return true; }

  Matrix pack(const MatrixParts& parts) const override {
    const at::Tensor data = joined(parts.weights);
    parts.when_read();
    return {.outputs = data.size(0),
            .inputs = data.size(1),
            .data = data,
            .bias = parts.bias.defined() ? parts.bias.to(dtype_) : at::Tensor(),
            .is_gated = parts.is_gated};
  }

  at::Tensor keep_embedding(const at::Tensor& table) const override { return joined({table}); }

  void gather(const at::Tensor& table, std::span<const std::int32_t> rows,
              const at::Tensor& out) override {
    at::Tensor result = out;
    if (table.dtype() == out.dtype()) {
      at::index_select_out(result, table, 0, upload(rows, device_));
    } else {
      out.copy_(table.index_select(0, upload(rows, device_)));
    }
  }

  void normalise(const Normed& x, const at::Tensor& out) override { out.copy_(rows_after(x)); }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    out.copy_(product(x, weights));
  }

  void normed_linear(const Normed& x, const Matrix& weights, const at::Tensor& out) override {
    linear(rows_after(x), weights, out);
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, Residual& sum) override {
    sum.rows().add_(product(x, weights));
  }

  void add_feed_forward(const Normed& x, const FeedForwardWeights& weights,
                        Residual& sum) override {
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

  std::unique_ptr<KvCache> make_kv_cache(const CacheShape& shape) const override {
    return make_aten_kv_cache(shape, device_, attention_type());
  }

  void logits(const at::Tensor& x, const Matrix& head, float cap, const at::Tensor& out) override {
    write_logits(x, head.data, cap, out);
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                   std::span<const Pick> picks) override {
    const auto rows = mapped(picks, [](Pick pick) { return static_cast<std::int32_t>(pick.row); });
    const at::Tensor row = upload(rows, device_);                           // [picks]
    const at::Tensor token = upload(mapped(picks, &Pick::token), device_);  // [picks]

    at::Tensor picked = at::zeros({row.size(0)}, x.options());
    std::vector<at::Tensor> tile_sums;
    for (std::int64_t first = 0; first < head.outputs; first += kVocabularySlice) {
      const at::Tensor slice = head.data.slice(0, first, first + kVocabularySlice);
      const at::Tensor logits = at::empty({x.size(0), slice.size(0)}, floats());
      write_logits(x, slice, logit_cap, logits);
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

  at::Tensor joined(const std::vector<at::Tensor>& parts) const {
    const at::Tensor& first = parts.front();
    // On a CPU, weights that are stored in this type stay in their mapped file.
    if (device_.is_cpu() && parts.size() == 1) return first.to(weight_type_).contiguous();
    std::int64_t rows = 0;
    for (const at::Tensor& part : parts) rows += part.size(0);
    at::Tensor all = at::empty({rows, first.size(1)}, at::dtype(weight_type_).device(device_));
    for (std::int64_t row = 0; const at::Tensor& part : parts) {
      copy_weights(part, all.narrow(0, row, part.size(0)));
      row += part.size(0);
    }
    return all;
  }

  // In `dtype_`.
  at::Tensor product(const at::Tensor& x, const Matrix& weights) const {
    return at::linear(x.to(dtype_), weights.data.to(dtype_), weights.bias);
  }

  // Summed and written in float32, since bfloat16 would round a logit of 20 by up to 0.06.
  void write_logits(const at::Tensor& x, const at::Tensor& weights, float cap,
                    at::Tensor out) const {
    if (device_.is_cuda() && dtype_ != at::kFloat) {
      at::mm_out(out, x.to(dtype_), weights.t(), at::kFloat);
    } else {
      at::mm_out(out, x, weights.to(at::kFloat).t());
    }
    if (cap != 0) out.div_(cap).tanh_().mul_(cap);
  }

  at::Device device_;
  at::ScalarType weight_type_;
  at::ScalarType dtype_;
};

}  // namespace

std::unique_ptr<Kernels> make_aten_kernels(at::Device device, Precision precision) {
  // cuDNN's attention makes a plan for each new shape, which takes far longer than a batch.
  // And where cuBLAS splits a sum, it must not round the parts.
  [[maybe_unused]] static const bool kIsSetUp = [] {
    at::globalContext().setSDPUseCuDNN(false);
    at::globalContext().setAllowBF16ReductionCuBLAS(false);
    return true;
  }();
  return std::make_unique<AtenKernels>(device, precision);
}

}  // namespace kgprobe
