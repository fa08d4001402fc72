#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "model/kernels/activation.h"
#include "model/kernels/arithmetic.h"
#include "model/kernels/attention.h"
#include "model/kernels/kv_cache.h"

namespace kgprobe {

class PackedMatrix;
struct StreamedMatrix;

/// Linear layers that share their input, as their checkpoint has them, in any float type.
struct MatrixParts {
  std::vector<at::Tensor> weights;          ///< Each [outputs, inputs].
  at::Tensor bias{};                        ///< For all the outputs, in float32; or undefined.
  std::function<void()> when_read = [] {};  ///< Called once the weights have been copied.
  bool is_sensitive = false;  ///< Int8 takes more care over it, and a little more time.
  /// Two layers of one size: an activation's input, then what it multiplies. Only
  /// `add_feed_forward` can use them.
  bool is_gated = false;
  bool stays_exact = false;  ///< On a CPU, it is float32 in any precision.
};

/// Those layers as one, in the layout and precision of the kernels that packed them.
struct Matrix {
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
  std::shared_ptr<PackedMatrix> packed{};  ///< For the CPU's kernels.
  at::Tensor data{};                       ///< For ATen's, as is the bias.
  at::Tensor bias{};
  std::shared_ptr<StreamedMatrix> streamed{};  ///< For streamed kernels.
  bool is_gated = false;
};

/// The norm of rows, as a product's input. The kernels need never hold all of it.
struct Normed {
  at::Tensor rows;
  at::Tensor gain;  ///< If undefined, the rows are taken as they are.
  float epsilon = 0;
  at::Tensor bias{};     ///< With one it is a layer norm, and without an RMS norm.
  at::Tensor pending{};  ///< Unless undefined, it is first added to the rows, in place.
};

/// The float32 rows that each block adds its output to. Kernels may leave that sum to the next
/// norm, which reads the rows anyway.
class Residual {
 public:
  explicit Residual(at::Tensor rows) : rows_(std::move(rows)) {}

  std::int64_t size() const { return rows_.size(0); }
  /// With all that has been added.
  const at::Tensor& rows() {
    if (pending_.defined()) rows_.add_(std::exchange(pending_, {}));
    return rows_;
  }
  /// The result must go to the same kernels, once, before the rows are used again.
  Normed normed(const at::Tensor& gain, float epsilon, const at::Tensor& bias = {}) {
    return {rows_, gain, epsilon, bias, std::exchange(pending_, {})};
  }
  void add_later(at::Tensor output) {
    rows();
    pending_ = std::move(output);
  }

 private:
  at::Tensor rows_;
  at::Tensor pending_;
};

struct FeedForwardWeights {
  Matrix in;
  Matrix out;
  Activation activation = Activation::kRelu;
};

/// What is done to each head besides turning it.
struct HeadScaling {
  at::Tensor norm_gain;  ///< Unless undefined, the head is first normalised.
  float norm_epsilon = 0;
  float factor = 1;
};

/// One token's log-probability after one row.
struct Pick {
  std::int64_t row = 0;
  TokenId token = 0;
};

/// The few operations that a forward pass is made of, and all that differs between devices.
///
/// Activations are [rows, columns] of `activation_type()` on `device()`, and may be slices of
/// columns. The residual, gains, angles and logits are float32. An object
/// holds scratch memory, so each thread needs its own; what one packs, all of its kind can use.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual at::Device device() const = 0;
  virtual at::ScalarType activation_type() const { return at::kFloat; }
  /// Whether starting an operation costs so much that fewer, larger ones beat less arithmetic.
  virtual bool prefers_large_operations() const = 0;

  at::TensorOptions activations() const { return at::dtype(activation_type()).device(device()); }
  at::TensorOptions floats() const { return at::dtype(at::kFloat).device(device()); }

  // These two may keep their argument rather than copy it.
  virtual Matrix pack(const MatrixParts& parts) const = 0;
  virtual at::Tensor keep_embedding(const at::Tensor& table) const = 0;

  /// Copies rows of an embedding or of activations.
  virtual void gather(const at::Tensor& table, std::span<const std::int32_t> rows,
                      const at::Tensor& out) = 0;
  /// `out` may also be float32.
  virtual void normalise(const Normed& x, const at::Tensor& out) = 0;
  virtual void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) = 0;
  virtual void normed_linear(const Normed& x, const Matrix& weights, const at::Tensor& out) = 0;
  virtual void add_linear(const at::Tensor& x, const Matrix& weights, Residual& sum) = 0;
  /// `sum` may be x's own rows.
  virtual void add_feed_forward(const Normed& x, const FeedForwardWeights& weights,
                                Residual& sum) = 0;
  /// RoPE on each head of x, in place. `angles` is [rows, head width]: cosines, then sines.
  virtual void rotate(const at::Tensor& x, const at::Tensor& angles,
                      const HeadScaling& scaling) = 0;
  /// These kernels, and the pattern's trie, must outlive the result. Only one result with fixed
  /// keys may be in use at a time.
  virtual std::unique_ptr<Attention> prepare_attention(const AttentionPattern& pattern) = 0;
  virtual std::unique_ptr<KvCache> make_kv_cache(const CacheShape& shape) const = 0;
  /// As `linear`, but summed and written in float32, and soft-capped unless `cap` is 0.
  virtual void logits(const at::Tensor& x, const Matrix& head, float cap,
                      const at::Tensor& out) = 0;
  /// The log-softmax of x times `head`, at the picks only; the full logits never exist. They are
  /// soft-capped unless `logit_cap` is 0.
  virtual std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head, float logit_cap,
                                           std::span<const Pick> picks) = 0;
};

/// For one core, and any spare ones. Linear layers take `arithmetic`; with a lower one, attention
/// may multiply 16-bit numbers. A row's result is the same, to the bit, in any batch.
///
/// In int8, a matrix is calibrated on the first rows that it is given. So the first batch must be
/// the calibration's, and run before any other thread starts.
std::unique_ptr<Kernels> make_cpu_kernels(Arithmetic arithmetic, std::size_t packing_threads = 1);

/// Weights that are held in a narrower type are widened for each product.
struct Precision {
  at::ScalarType weights = at::kFloat;
  at::ScalarType products = at::kFloat;
};

/// Stock ATen operations, for any device. All but the products is float32.
std::unique_ptr<Kernels> make_aten_kernels(at::Device device, Precision precision);

using KernelMaker = std::function<std::unique_ptr<Kernels>()>;

/// Those kernels, with weights that stay in their files. Each matrix is packed for each use, so
/// only a few exist at a time. The threads that share them must use one stream, or the CPU.
std::unique_ptr<Kernels> make_streamed_kernels(KernelMaker make);

}  // namespace kgprobe
