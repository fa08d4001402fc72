#include <ATen/ops/empty.h>

#include <map>

#include "model/kernels/attention.h"
#include "model/kernels/kv_cache.h"
#include "model/kernels/upload.h"

namespace kgprobe {
namespace {

using Slots = std::vector<std::int32_t>;

// Rows of one pool, so that a pass gathers all its keys in one operation.
class PooledBlock final : public KvBlock {
 public:
  PooledBlock(std::int64_t capacity, std::shared_ptr<Slots> free)
      : KvBlock(capacity), free_(std::move(free)), slots_(free_->end() - capacity, free_->end()) {
    free_->resize(free_->size() - capacity);
  }
  ~PooledBlock() override { free_->insert(free_->end(), slots_.begin(), slots_.end()); }

  const Slots& slots() const { return slots_; }

 private:
  std::shared_ptr<Slots> free_;
  Slots slots_;
};

class AtenKvCache final : public KvCache {
 public:
  AtenKvCache(const CacheShape& shape, at::Device device, at::ScalarType dtype)
      : shape_(shape),
        pools_(shape.layers, at::empty({2, 0, shape.key_heads * shape.head_width},
                                       at::dtype(dtype).device(device))) {}

  std::shared_ptr<KvBlock> allocate(std::int64_t capacity) override {
    if (std::ssize(*free_) < capacity) grow(capacity);
    return std::make_shared<PooledBlock>(capacity, free_);
  }

  void prepare(std::span<const Extension> extensions) override {
    pattern_ = {.heads = shape_.heads,
                .heads_per_key = shape_.heads / shape_.key_heads,
                .score_cap = shape_.score_cap,
                .position_bias = shape_.position_bias};
    Slots written;
    for (const Extension& extension : extensions) {
      pattern_.segments.push_back({.queries = {std::ssize(written), extension.count}, .keys = {}});
      Slots& seen = pattern_.cached_rows.emplace_back();
      for (const KvSpan& span : *extension.path) {
        const Slots& slots = static_cast<const PooledBlock&>(*span.block).slots();
        seen.insert(seen.end(), slots.begin(), slots.begin() + span.size);
      }
      seen.resize(extension.position + extension.count);
      written.insert(written.end(), seen.end() - extension.count, seen.end());
    }
    written_ = upload(written, pools_.front().device());
    by_window_.clear();
  }

  void attend(std::int64_t layer, std::int64_t window, const at::Tensor& queries,
              const at::Tensor& keys, const at::Tensor& values, const at::Tensor& out) override {
    const at::Tensor& pool = pools_[layer];
    pool[0].index_copy_(0, written_, keys.to(pool.scalar_type()));
    pool[1].index_copy_(0, written_, values.to(pool.scalar_type()));
    auto& attention = by_window_[window];
    pattern_.window = window;
    if (!attention) attention = make_aten_attention(pattern_, pool.device(), pool.scalar_type());
    attention->apply(queries, pool[0], pool[1], out);
  }

 private:
  // A layer at a time, so that the old and the new pool never both exist whole.
  void grow(std::int64_t least) {
    const std::int64_t size = pools_.front().size(1);
    const std::int64_t new_size = size + std::max(least, size / 2);
    for (at::Tensor& pool : pools_) {
      const at::Tensor larger = at::empty({2, new_size, pool.size(2)}, pool.options());
      larger.narrow(1, 0, size).copy_(pool);
      pool = larger;
    }
    free_->reserve(new_size);  // So that freeing a block allocates nothing.
    for (std::int64_t slot = size; slot < new_size; ++slot)
      free_->push_back(static_cast<std::int32_t>(slot));
  }

  CacheShape shape_;
  std::vector<at::Tensor> pools_;  // For each layer, [keys and values, slots, key heads * width].
  std::shared_ptr<Slots> free_ = std::make_shared<Slots>();
  AttentionPattern pattern_;
  at::Tensor written_;
  std::map<std::int64_t, std::unique_ptr<Attention>> by_window_;
};

}  // namespace

std::unique_ptr<KvCache> make_aten_kv_cache(const CacheShape& shape, at::Device device,
                                            at::ScalarType dtype) {
  return std::make_unique<AtenKvCache>(shape, device, dtype);
}

}  // namespace kgprobe
