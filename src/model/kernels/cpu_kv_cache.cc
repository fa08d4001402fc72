#include <algorithm>

#include "model/kernels/causal_attention.h"
#include "model/kernels/cpu_attention.h"
#include "model/kernels/spare_cores.h"

namespace kgprobe {
namespace {

// [layers, key heads, capacity, an entry]
class EntryBlock final : public KvBlock {
 public:
  EntryBlock(std::int64_t capacity, const CacheShape& shape, const EntryLayout& layout)
      : KvBlock(capacity),
        head_stride(capacity * layout.floats()),
        entries(hwy::AllocateAligned<float>(head_stride * shape.layers * shape.key_heads)) {
    if (!entries) throw std::bad_alloc();
  }

  std::size_t head_stride;
  hwy::AlignedFreeUniquePtr<float[]> entries;  // NOLINT(modernize-avoid-c-arrays)
};

const EntryBlock& block_of(const KvSpan& span) {
  return static_cast<const EntryBlock&>(*span.block);
}

struct CachedToken {
  const KvPath* path = nullptr;
  std::int32_t position = 0;
  std::size_t slot = 0;  // In its path's last block.
};

// Neighbouring tokens that read the same span do so in one run. That is what makes many samples of
// one prompt cheap: its keys are read once for them all.
QueryBlock plan_block(std::size_t first_row, std::span<const CachedToken> tokens) {
  QueryBlock block{.first_row = first_row};
  std::vector<std::vector<EntryRun>> by_level;
  for (std::int32_t i = 0; i < std::ssize(tokens); ++i) {
    const KvPath& path = *tokens[i].path;
    const KvPath* before = i > 0 ? tokens[i - 1].path : nullptr;
    block.positions.push_back(tokens[i].position);
    by_level.resize(std::max(by_level.size(), path.size()));
    std::int32_t start = 0;
    for (std::size_t level = 0; level < path.size(); ++level) {
      const KvSpan& span = path[level];
      if (before == nullptr || level >= before->size() || (*before)[level].block != span.block ||
          (*before)[level].size != span.size) {
        by_level[level].push_back({.entries = block_of(span).entries.get(),
                                   .head_stride = block_of(span).head_stride,
                                   .position = start,
                                   .first_token = i});
      }
      const auto size = static_cast<std::int32_t>(span.size);
      EntryRun& run = by_level[level].back();
      run.count = std::max(run.count, std::min(size, tokens[i].position + 1 - start));
      run.end_token = i + 1;
      start += size;
    }
  }
  for (const auto& level : by_level)
    block.runs.insert(block.runs.end(), level.begin(), level.end());
  return block;
}

class CpuKvCache final : public KvCache {
 public:
  CpuKvCache(const CacheShape& shape, bool rounds_scores)
      : shape_(shape), layout_{static_cast<std::size_t>(shape.head_width), rounds_scores} {}

  std::shared_ptr<KvBlock> allocate(std::int64_t capacity) override {
    return std::make_shared<EntryBlock>(capacity, shape_, layout_);
  }

  void prepare(std::span<const Extension> extensions) override {
    tokens_.clear();
    for (const Extension& extension : extensions) {
      const std::size_t start = length_of(*extension.path) - extension.path->back().size;
      for (std::int64_t i = 0; i < extension.count; ++i) {
        const auto position = static_cast<std::int32_t>(extension.position + i);
        tokens_.push_back({extension.path, position, position - start});
      }
    }
    blocks_.clear();
    // In a decoding step, a block for each thread, since the key heads may not divide among them.
    const std::size_t most =
        std::min(block_tokens(shape_), hwy::DivCeil(tokens_.size(), threads_at_hand()));
    for (std::size_t first = 0; first < tokens_.size(); first += most) {
      blocks_.push_back(plan_block(
          first, std::span(tokens_).subspan(first, std::min(most, tokens_.size() - first))));
    }
  }

  void attend(std::int64_t layer, std::int64_t window, const at::Tensor& queries,
              const at::Tensor& keys, const at::Tensor& values, const at::Tensor& out) override {
    const std::size_t first_head = layer * shape_.key_heads;
    const Rows all_keys = rows_of(keys);
    const Rows all_values = rows_of(values);
    for_each_row(blocks_, [&](std::size_t row) {
      const EntryBlock& own = block_of(tokens_[row].path->back());
      float* const entry =
          &own.entries[(first_head * own.head_stride) + (tokens_[row].slot * layout_.floats())];
      layout_.store(all_keys[row], all_values[row], entry, own.head_stride);
    });
    attend_causally({&shape_, layout_, first_head, window, rows_of(queries), rows_of(out)},
                    blocks_);
  }

 private:
  CacheShape shape_;
  EntryLayout layout_;
  std::vector<CachedToken> tokens_;
  std::vector<QueryBlock> blocks_;
};

}  // namespace

std::unique_ptr<KvCache> make_cpu_kv_cache(const CacheShape& shape, bool rounds_scores) {
  return std::make_unique<CpuKvCache>(shape, rounds_scores);
}

}  // namespace kgprobe
