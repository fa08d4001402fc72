#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

#include "model/kernels/activation.h"
#include "model/token_trie.h"

namespace kgprobe {

/// A linear layer's weights, in the layout and precision of the kernels that packed them.
struct Matrix {
  at::Tensor data;
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
};

struct FeedForwardWeights {
  Matrix in;  ///< If gated, twice as wide: the activation's input, then what it multiplies.
  Matrix out;
  Activation activation = Activation::kRelu;

  bool is_gated() const { return in.outputs == 2 * out.inputs; }
};

struct RowRange {
  std::int64_t begin = 0;
  std::int64_t size = 0;
};

/// Says which keys each query sees. Sequences lie end to end in the rows, without padding.
struct AttentionPattern {
  struct Segment {
    RowRange queries;
    RowRange keys;
  };

  std::vector<Segment> segments;  ///< Together they cover the queries, in order.
  std::int64_t heads = 1;
  /// If set, the rows are its nodes: a query sees only itself and its ancestors, and a row's
  /// position is its depth. Otherwise a query sees its whole segment, and positions count from the
  /// segment's start.
  const TokenTrie* trie = nullptr;
  /// [heads, 2 * reach + 1], added by the key's position less the query's, clamped to the reach.
  /// May be undefined.
  at::Tensor position_bias{};
};

/// One token's log-probability after one row.
struct Pick {
  std::int64_t row = 0;
  TokenId token = 0;
};

/// The few operations that a forward pass is made of, and all that differs between devices.
///
/// Activations are float32 [rows, columns] on `device()`, and may be slices of columns. An object
/// holds scratch memory, so each thread needs its own; what one packs, all of its kind can use.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual at::Device device() const = 0;

  /// Copies [outputs, inputs] weights of any float type.
  virtual Matrix pack(const at::Tensor& weights) const = 0;
  /// Copies a [tokens, width] embedding of any float type.
  virtual at::Tensor keep_embedding(const at::Tensor& table) const = 0;

  virtual void embed(const at::Tensor& table, std::span<const TokenId> ids,
                     const at::Tensor& out) = 0;
  virtual void rms_norm(const at::Tensor& x, const at::Tensor& gain, float epsilon,
                        const at::Tensor& out) = 0;
  virtual void linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& out) = 0;
  virtual void add_linear(const at::Tensor& x, const Matrix& weights, const at::Tensor& sum) = 0;
  virtual void add_feed_forward(const at::Tensor& x, const FeedForwardWeights& weights,
                                const at::Tensor& sum) = 0;
  /// The heads lie side by side in the columns. Scores are not scaled.
  virtual void attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                      const AttentionPattern& pattern, const at::Tensor& out) = 0;
  /// The log-softmax of x times `head`, at the picks only. The full logits never exist.
  virtual std::vector<float> pick_logprobs(const at::Tensor& x, const Matrix& head,
                                           std::span<const Pick> picks) = 0;
};

/// Tuned for float32 on one core. A row's result is the same, to the bit, in any batch.
std::unique_ptr<Kernels> make_cpu_kernels();

/// Stock ATen operations, for any device. Matrix products use `dtype`, and all else float32.
std::unique_ptr<Kernels> make_aten_kernels(at::Device device, at::ScalarType dtype);

}  // namespace kgprobe
