#include <ATen/ops/tensor.h>

#include <mutex>

#include "model/kernels/kernels.h"

namespace kgprobe {

/// A matrix that stays in its file, and is packed only while some thread is using it.
struct StreamedMatrix {
  MatrixParts parts;
  std::mutex mutex{};
  std::weak_ptr<const Matrix> packed{};
};

namespace {

class StreamedKernels final : public Kernels {
 public:
  explicit StreamedKernels(KernelMaker make) : make_(std::move(make)), inner_(make_()) {}

  at::Device device() const override { return inner_->device(); }
  at::ScalarType activation_type() const override { return inner_->activation_type(); }
  bool prefers_large_operations() const override { return inner_->prefers_large_operations(); }

  Matrix pack(const MatrixParts& parts) const override {
    Matrix matrix{.inputs = parts.weights.front().size(1),
                  .streamed = std::make_shared<StreamedMatrix>(),
                  .is_gated = parts.is_gated};
    matrix.streamed->parts = parts;
    for (const at::Tensor& part : parts.weights) matrix.outputs += part.size(0);
    return matrix;
  }

  at::Tensor keep_embedding(const at::Tensor& table) const override { return table; }

  void gather(const at::Tensor& table, std::span<const std::int32_t> rows,
              const at::Tensor& out) override {
    if (table.device() == device()) {
      inner_->gather(table, rows, out);
    } else {
      out.copy_(table.index_select(0, at::tensor(at::ArrayRef(rows.data(), rows.size()))));
    }
  }

  void normalise(const Normed& x, const at::Tensor& out) override { inner_->normalise(x, out); }

  void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) override {
    inner_->linear(x, *fetch(weights), out);
  }

  void normed_linear(const Normed& x, const Matrix& weights, const at::Tensor& out) override {
    inner_->normed_linear(x, *fetch(weights), out);
  }

  void add_linear(const at::Tensor& x, const Matrix& weights, Residual& sum) override {
    inner_->add_linear(x, *fetch(weights), sum);
  }

  void add_feed_forward(const Normed& x, const FeedForwardWeights& weights,
                        Residual& sum) override {
    inner_->add_feed_forward(x, {*fetch(weights.in), *fetch(weights.out), weights.activation}, sum);
  }

  void rotate(const at::Tensor& x, const at::Tensor& angles, const HeadScaling& scaling) override {
    inner_->rotate(x, angles, scaling);
  }

  std::unique_ptr<Attention> prepare_attention(const AttentionPattern& pattern) override {
    return inner_->prepare_attention(pattern);
  }

  std::unique_ptr<KvCache> make_kv_cache(const CacheShape& shape) const override {
    return inner_->make_kv_cache(shape);
  }

  void logits(const at::Tensor& x, const Matrix& head, float cap, const at::Tensor& out) override {
    inner_->logits(x, *fetch(head), cap, out);
  }

  std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                   std::span<const Pick> picks) override {
    return inner_->pick_logprobs(x, *fetch(head), logit_cap, picks);
  }

 private:
  std::shared_ptr<const Matrix> fetch(const Matrix& weights) const {
    StreamedMatrix& streamed = *weights.streamed;
    const std::scoped_lock lock(streamed.mutex);
    std::shared_ptr<const Matrix> packed = streamed.packed.lock();
    // By new kernels, since kernels keep the block that they pack into.
    if (!packed) streamed.packed = packed = std::make_shared<Matrix>(make_()->pack(streamed.parts));
    return packed;
  }

  KernelMaker make_;
  std::unique_ptr<Kernels> inner_;
};

}  // namespace

std::unique_ptr<Kernels> make_streamed_kernels(KernelMaker make) {
  return std::make_unique<StreamedKernels>(std::move(make));
}

}  // namespace kgprobe
