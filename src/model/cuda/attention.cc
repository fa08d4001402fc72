#include <ATen/ops/empty.h>

#include <map>

#include "model/cuda/tile_plan.h"
#include "model/cuda/tuned_kernels.h"
#include "model/kernels/upload.h"

namespace kgprobe::cuda {
namespace {

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// Where the kernel finds the keys and values that a plan's runs name.
struct KeySource {
  Address keys = 0;
  Address values = 0;
  Offset key_stride = 0;
  Offset value_stride = 0;
  int layer = 0;
};

class TiledAttention final : public Attention {
 public:
  /// Of the pattern, only the heads, the window, the cap and the bias count.
  TiledAttention(const Program& program, const KeyLayout& layout, const AttentionPattern& pattern)
      : program_(&program), heads_(pattern.heads), bias_(pattern.position_bias) {
    arguments_.heads_per_key = static_cast<int>(pattern.heads_per_key);
    arguments_.window = static_cast<int>(std::min<std::int64_t>(pattern.window, INT32_MAX / 2));
    const int key_heads = static_cast<int>(heads_) / arguments_.heads_per_key;
    const TilePlan plan =
        plan_tiles(layout, key_heads, arguments_.heads_per_key, arguments_.window);
    grid_ = {std::ssize(plan.tiles), key_heads};
    arguments_.runs = runs_.upload(plan.runs, program.device());
    arguments_.tiles = tiles_.upload(plan.tiles, program.device());
    arguments_.positions = positions_.upload(layout.positions, program.device());
    arguments_.bias = program.floats_of(bias_);
    arguments_.reach = bias_.defined() ? static_cast<int>(bias_.size(1) / 2) : 0;
    arguments_.query_rows = static_cast<int>(layout.positions.size());
    arguments_.tile_size = plan.tile_size;
    arguments_.score_cap = pattern.score_cap;
    arguments_.is_causal = layout.is_causal;
  }

  void apply(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
             const at::Tensor& out) override {
    attend(queries,
           {address_of(program_->rows_of(keys)), address_of(program_->rows_of(values)),
            keys.stride(0), values.stride(0)},
           out);
  }

  void attend(const at::Tensor& queries, const KeySource& source, const at::Tensor& out) const {
    AttendArguments given = arguments_;
    given.queries = program_->rows_of(queries);
    given.keys = source.keys;
    given.values = source.values;
    given.out = program_->rows_of(out);
    given.query_stride = queries.stride(0);
    given.key_stride = source.key_stride;
    given.value_stride = source.value_stride;
    given.out_stride = out.stride(0);
    given.head_width = static_cast<int>(queries.size(1) / heads_);
    given.layer = source.layer;
    TORCH_CHECK(queries.size(0) == given.query_rows && out.sizes() == queries.sizes() &&
                given.head_width <= program_->variant().head_width);
    const Address steps = given.query_stride | given.key_stride | given.value_stride |
                          given.out_stride | given.head_width;
    const Address starts =
        address_of(given.queries) | given.keys | given.values | address_of(given.out);
    given.is_aligned = (starts | (steps * out.element_size())) % 16 == 0;
    program_->launch(given, grid_);
  }

 private:
  const Program* program_;
  std::int64_t heads_;
  at::Tensor bias_;
  DeviceList<KeyRun> runs_;
  DeviceList<TileKeys> tiles_;
  DeviceList<int> positions_;
  AttendArguments arguments_{};
  Grid grid_;
};

class DeviceBlock final : public KvBlock {
 public:
  /// `memory` is [layers, keys and values, capacity, key width].
  explicit DeviceBlock(at::Tensor memory) : KvBlock(memory.size(2)), memory_(std::move(memory)) {}

  static CacheSlot first_slot(const KvBlock& block) {
    return {address_of(static_cast<const DeviceBlock&>(block).memory_.data_ptr()),
            static_cast<int>(block.capacity()), 0};
  }

 private:
  at::Tensor memory_;
};

class DeviceKvCache final : public KvCache {
 public:
  DeviceKvCache(const Program& program, CacheShape shape)
      : program_(&program),
        shape_(std::move(shape)),
        width_(shape_.key_heads * shape_.head_width) {}

  std::shared_ptr<KvBlock> allocate(std::int64_t capacity) override {
    return std::make_shared<DeviceBlock>(
        at::empty({shape_.layers, 2, capacity, width_},
                  at::dtype(program_->type()).device(program_->device())));
  }

  void prepare(std::span<const Extension> extensions) override {
    std::vector<CacheSlot> slots;
    for (const Extension& extension : extensions) {
      const KvSpan& last = extension.path->back();
      CacheSlot slot = DeviceBlock::first_slot(*last.block);
      slot.row = static_cast<int>(extension.position + last.size - length_of(*extension.path));
      for (std::int64_t i = 0; i < extension.count; ++i, ++slot.row) slots.push_back(slot);
    }
    written_ = slots_.upload(slots, program_->device());
    layout_ = layout_of(extensions, DeviceBlock::first_slot);
    by_window_.clear();
  }

  void attend(std::int64_t layer, std::int64_t window, const at::Tensor& queries,
              const at::Tensor& keys, const at::Tensor& values, const at::Tensor& out) override {
    program_->launch(StoreArguments{program_->rows_of(keys), program_->rows_of(values),
                                    keys.stride(0), values.stride(0), written_,
                                    static_cast<int>(layer), static_cast<int>(width_)},
                     {keys.size(0)}, threads_for_row<StoreArguments>(width_));
    const AttentionPattern pattern{.heads = shape_.heads,
                                   .heads_per_key = shape_.heads / shape_.key_heads,
                                   .window = window,
                                   .score_cap = shape_.score_cap,
                                   .position_bias = shape_.position_bias};
    by_window_.try_emplace(window, *program_, layout_, pattern)
        .first->second.attend(queries, {0, 0, width_, width_, static_cast<int>(layer)}, out);
  }

 private:
  const Program* program_;
  CacheShape shape_;
  std::int64_t width_;  // All the key heads side by side.
  DeviceList<CacheSlot> slots_;
  const CacheSlot* written_ = nullptr;
  KeyLayout layout_;
  std::map<std::int64_t, TiledAttention> by_window_;
};

}  // namespace

std::unique_ptr<Attention> make_attention(const Program& program, const AttentionPattern& pattern) {
  return std::make_unique<TiledAttention>(program, layout_of(pattern), pattern);
}

std::unique_ptr<KvCache> make_kv_cache(const Program& program, const CacheShape& shape) {
  return std::make_unique<DeviceKvCache>(program, shape);
}

}  // namespace kgprobe::cuda
