#include <algorithm>

#include "model/kernels/cpu_attention.h"
#include "model/kernels/kv_cache.h"
#include "model/kernels/matmul.h"
#include "model/kernels/row_ops.h"

namespace kgprobe {
namespace {

constexpr std::size_t kQueriesAtOnce = 96;

// Each head's keys and values are kept as the panels that `multiply` reads, so no step packs them.
class PackedBlock final : public KvBlock {
 public:
  PackedBlock(std::int64_t capacity, const CacheShape& shape)
      : KvBlock(capacity),
        key_floats_(packed_size(capacity, shape.head_width)),
        head_floats_(key_floats_ + packed_size(shape.head_width, capacity)),
        floats_(memory_.floats(head_floats_ * shape.layers * shape.key_heads)) {}

  // Heads are numbered through all the layers.
  float* keys(std::size_t head) const { return floats_ + (head * head_floats_); }
  float* values(std::size_t head) const { return keys(head) + key_floats_; }

  void store(std::size_t head, std::size_t slot, std::span<const float> key,
             std::span<const float> value, std::size_t panel) const {
    float* lane = keys(head) + (slot / panel * panel * key.size()) + (slot % panel);
    for (std::size_t i = 0; i < key.size(); ++i) lane[i * panel] = key[i];
    for (std::size_t first = 0; first < value.size(); first += panel) {
      std::copy_n(&value[first], std::min(panel, value.size() - first),
                  values(head) + (first * capacity()) + (slot * panel));
    }
  }

 private:
  std::size_t key_floats_;
  std::size_t head_floats_;
  Scratch memory_;
  float* floats_;
};

const PackedBlock* packed(const KvSpan& span) {
  return static_cast<const PackedBlock*>(span.block.get());
}

struct Token {
  const KvPath* path = nullptr;
  std::size_t position = 0;
  std::size_t slot = 0;  // In its path's last block.
};

// Neighbouring tokens that read the same span do so in one product. That is what makes many samples
// of one prompt cheap: its keys are read once for them all.
struct Reading {
  const KvSpan* span = nullptr;
  std::size_t start = 0;  // The position of the span's first token.
  std::size_t size = 0;   // How much of it any of them sees.
  std::size_t first_token = 0;
  std::size_t tokens = 0;
};

struct Tile {
  std::size_t first_token = 0;
  std::span<const Token> tokens;
  std::size_t length = 0;           // Of the longest sequence.
  std::vector<Reading> readings{};  // Each token's are in order of position.
};

void plan_readings(Tile& tile) {
  std::vector<std::vector<Reading>> by_level;
  for (std::size_t i = 0; i < tile.tokens.size(); ++i) {
    const Token& token = tile.tokens[i];
    tile.length = std::max(tile.length, token.position + 1);
    by_level.resize(std::max(by_level.size(), token.path->size()));
    std::size_t start = 0;
    for (auto level = by_level.begin(); const KvSpan& span : *token.path) {
      const Reading* last = level->empty() ? nullptr : &level->back();
      if (last == nullptr || last->span->block != span.block || last->span->size != span.size ||
          last->first_token + last->tokens != i) {
        level->push_back({.span = &span, .start = start, .first_token = i});
      }
      Reading& reading = (level++)->back();
      reading.size =
          std::max(reading.size, std::min<std::size_t>(span.size, token.position + 1 - start));
      ++reading.tokens;
      start += span.size;
    }
  }
  for (const auto& level : by_level)
    tile.readings.insert(tile.readings.end(), level.begin(), level.end());
}

class CpuKvCache final : public KvCache {
 public:
  explicit CpuKvCache(const CacheShape& shape)
      : shape_(shape), group_(shape.heads / shape.key_heads), width_(shape.head_width) {}

  std::shared_ptr<KvBlock> allocate(std::int64_t capacity) override {
    return std::make_shared<PackedBlock>(capacity, shape_);
  }

  void prepare(std::span<const Extension> extensions) override {
    tokens_.clear();
    for (const Extension& extension : extensions) {
      const std::size_t start = length_of(*extension.path) - extension.path->back().size;
      for (std::int64_t i = 0; i < extension.count; ++i) {
        const std::size_t position = extension.position + i;
        tokens_.push_back({extension.path, position, position - start});
      }
    }
    tiles_.clear();
    const std::size_t most = std::max<std::size_t>(1, kQueriesAtOnce / group_);
    for (std::size_t first = 0; first < tokens_.size(); first += most) {
      tiles_.push_back(
          {first, std::span(tokens_).subspan(first, std::min(most, tokens_.size() - first))});
      plan_readings(tiles_.back());
    }
  }

  void attend(std::int64_t layer, std::int64_t window, const at::Tensor& queries,
              const at::Tensor& keys, const at::Tensor& values, const at::Tensor& out) override {
    for (std::int64_t head = 0; head < shape_.key_heads; ++head) {
      const std::size_t stored_head = (layer * shape_.key_heads) + head;
      const Rows own_keys = rows_of(keys).columns(head * width_, width_);
      const Rows own_values = rows_of(values).columns(head * width_, width_);
      for (std::size_t i = 0; i < tokens_.size(); ++i) {
        packed(tokens_[i].path->back())
            ->store(stored_head, tokens_[i].slot, own_keys[i], own_values[i], panel_);
      }
      for (const Tile& tile : tiles_) {
        const auto own = [&](const at::Tensor& all) {
          return rows_of(all)
              .rows(tile.first_token, tile.tokens.size())
              .columns(head * group_ * width_, group_ * width_);
        };
        const Rows scores = score(tile, stored_head, own(queries));
        weigh(tile, scores, head * group_, window);
        mix(tile, stored_head, scores, own(out));
      }
    }
  }

 private:
  Rows rows_in(const Reading& reading, Rows all) const {
    return all.rows(reading.first_token * group_, reading.tokens * group_);
  }

  // Returns a row for each token and query head of the group.
  Rows score(const Tile& tile, std::size_t head, Rows queries) {
    const Rows stacked = heads_.rows(queries.count * group_, width_);
    for (std::size_t row = 0; row < stacked.count; ++row) {
      std::copy_n(&queries[row / group_][row % group_ * width_], width_, stacked[row].data());
    }
    // The next span overwrites what one is filled up with.
    const Rows scores = scores_.rows(stacked.count, tile.length + panel_);
    for (const Reading& reading : tile.readings) {
      multiply({rows_in(reading, stacked)}, {packed(*reading.span)->keys(head), width_},
               rows_in(reading, scores).columns(reading.start, fastest_width(reading.size)),
               Write::kReplace);
    }
    return scores.columns(0, tile.length);
  }

  void weigh(const Tile& tile, Rows scores, std::size_t first_head, std::size_t window) {
    bias_.cover(tile.length);
    seen_.clear();
    for (std::size_t row = 0; row < scores.count; ++row) {
      const std::size_t end = tile.tokens[row / group_].position + 1;
      const std::size_t start = window == 0 ? 0 : end - std::min(end, window);
      const std::span<float> seen = scores[row].subspan(start, end - start);
      if (shape_.score_cap != 0) soft_cap_row(seen, shape_.score_cap);
      seen_.push_back({seen, bias_.from(first_head + (row % group_), end - 1, start)});
      std::ranges::fill(scores[row].first(start), 0.0F);
      std::ranges::fill(scores[row].subspan(end), 0.0F);
    }
    softmax_rows(seen_);
  }

  void mix(const Tile& tile, std::size_t head, Rows weights, Rows out) {
    const Rows mixed = heads_.rows(weights.count, packed_size(width_, 1));
    for (const Reading& reading : tile.readings) {
      const PackedBlock* block = packed(*reading.span);
      multiply({rows_in(reading, weights).columns(reading.start, reading.size)},
               {block->values(head), static_cast<std::size_t>(block->capacity())},
               rows_in(reading, mixed), reading.start == 0 ? Write::kReplace : Write::kContinue);
    }
    for (std::size_t row = 0; row < mixed.count; ++row) {
      std::copy_n(mixed[row].data(), width_, &out[row / group_][row % group_ * width_]);
    }
  }

  CacheShape shape_;
  std::size_t group_;
  std::size_t width_;
  std::size_t panel_ = panel_width();
  std::vector<Token> tokens_;
  std::vector<Tile> tiles_;
  Scratch heads_;
  Scratch scores_;
  PositionBias bias_{shape_.position_bias};
  std::vector<SoftmaxRow> seen_;
};

}  // namespace

std::unique_ptr<KvCache> make_cpu_kv_cache(const CacheShape& shape) {
  return std::make_unique<CpuKvCache>(shape);
}

}  // namespace kgprobe
