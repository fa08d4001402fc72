#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

namespace kgprobe {

/// Room for the keys and values of some consecutive tokens, in every layer.
class KvBlock {
 public:
  explicit KvBlock(std::int64_t capacity) : capacity_(capacity) {}
  KvBlock(const KvBlock&) = delete;
  KvBlock& operator=(const KvBlock&) = delete;
  virtual ~KvBlock() = default;

  std::int64_t capacity() const { return capacity_; }

 private:
  std::int64_t capacity_;
};

/// The first tokens of a block. Sequences that start alike share blocks, and nothing is copied.
struct KvSpan {
  std::shared_ptr<KvBlock> block;
  std::int64_t size = 0;
};

/// All of one sequence's tokens, in order.
using KvPath = std::vector<KvSpan>;

inline std::int64_t length_of(const KvPath& path) {
  std::int64_t length = 0;
  for (const KvSpan& span : path) length += span.size;
  return length;
}

/// Consecutive rows of a forward pass. They are tokens of the last span of their path.
struct Extension {
  const KvPath* path = nullptr;
  std::int64_t position = 0;  ///< The first row's.
  std::int64_t count = 0;
};

struct CacheShape {
  std::int64_t layers = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_width = 0;
  float score_cap = 0;  ///< This and the bias are as in AttentionPattern.
  at::Tensor position_bias{};
};

/// Causal attention that remembers its keys and values. For one thread.
class KvCache {
 public:
  virtual ~KvCache() = default;

  virtual std::shared_ptr<KvBlock> allocate(std::int64_t capacity) = 0;
  /// Says what the rows of the next pass are. Their paths must last until it ends.
  virtual void prepare(std::span<const Extension> extensions) = 0;
  /// Stores all the rows' keys and values before any row attends, so an extension may build on an
  /// earlier one of the same pass. A `window` of 0 is none.
  virtual void attend(std::int64_t layer, std::int64_t window, const at::Tensor& queries,
                      const at::Tensor& keys, const at::Tensor& values, const at::Tensor& out) = 0;
};

/// For `rounds_scores`, see EntryLayout.
std::unique_ptr<KvCache> make_cpu_kv_cache(const CacheShape& shape, bool rounds_scores);
std::unique_ptr<KvCache> make_aten_kv_cache(const CacheShape& shape, at::Device device,
                                            at::ScalarType dtype);

}  // namespace kgprobe
