#include "model/kernels/causal_attention.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "model/kernels/matmul.h"
#include "model/kernels/row_ops.h"
#include "model/kernels/spare_cores.h"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/causal_attention.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "model/kernels/powers-inl.h"

// A vector's lanes are queries: the heads that share a key, token after token. Keys and values are
// broadcast from where they lie, a chunk at a time, and each lane sums over them in order.
//
// NOLINTBEGIN(modernize-avoid-c-arrays): on Arm, a std::array cannot construct these vectors.
HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Integers = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

constexpr Floats kFloats;
constexpr Integers kIntegers;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr std::size_t kTileVectors = 3;
constexpr std::size_t kTileLanes = kTileVectors * kLanes;
constexpr std::size_t kChunkKeys = 64;
constexpr float kLog2e = std::numbers::log2e_v<float>;
constexpr float kNoScore = -std::numeric_limits<float>::infinity();

// So many sums for each vector fill the registers: 16 of them, or 32.
template <std::size_t kVectors>
constexpr std::size_t kSums = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES >= 64 || kVectors == 1 ? 8 : 4;

template <std::size_t kVectors, typename Visit>
HWY_INLINE void for_each_sum(const Visit& visit) {
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kSums<kVectors>; ++i) {
    HWY_UNROLL(3)
    for (std::size_t v = 0; v < kVectors; ++v) visit(i, v);
  }
}

HWY_INLINE void scale_into(std::span<const float> x, float factor, float* out) {
  for (std::size_t at = 0; at < x.size(); at += kLanes) {
    const Vector part = hn::LoadN(kFloats, x.data() + at, x.size() - at);
    hn::StoreN(hn::Mul(part, hn::Set(kFloats, factor)), kFloats, out + at, x.size() - at);
  }
}

// Returns what a step is worth. Both sides' lengths stay under 2^15, so no sum passes 2^30.
float round_to_shorts(std::span<const float> x, float* words) {
  constexpr float kLength = 32'700;
  const hn::Repartition<std::int16_t, Floats> shorts;
  const float step = std::max(std::sqrt(kgprobe::dot_product(x, x.data())), 1e-15F) / kLength;
  const auto steps = [&](std::size_t at) HWY_ATTR {
    const Vector part = hn::LoadN(kFloats, x.data() + at, x.size() - std::min(at, x.size()));
    return hn::NearestInt(hn::Mul(part, hn::Set(kFloats, 1 / step)));
  };
  for (std::size_t at = 0; at < x.size(); at += 2 * kLanes) {
    const auto pairs = hn::OrderedDemote2To(shorts, steps(at), steps(at + kLanes));
    hn::StoreN(hn::BitCast(kFloats, pairs), kFloats, words + (at / 2), (x.size() - at + 1) / 2);
  }
  return step;
}

HWY_INLINE hn::Vec<Integers> add_products(Vector a, Vector b, hn::Vec<Integers> sum) {
  const hn::Repartition<std::int16_t, Floats> shorts;
  auto odd = hn::Zero(kIntegers);  // Unused on x86.
  sum = hn::ReorderWidenMulAccumulate(kIntegers, hn::BitCast(shorts, a), hn::BitCast(shorts, b),
                                      sum, odd);
  return hn::RearrangeToOddPlusEven(sum, odd);
}

HWY_INLINE Vector add_products(Vector a, Vector b, Vector sum) { return hn::MulAdd(a, b, sum); }

// 2^(score - top), for an even whole `top`. Another such top would change the exponent alone, so
// sums round alike however the keys fall into chunks.
HWY_INLINE Vector weight_of(Vector score, Vector top) {
  const Vector rounder = hn::Sub(hn::Set(kFloats, kRounder), top);
  const Vector shifted = hn::Add(score, rounder);
  const Vector power = power_of_two(shifted, hn::Sub(score, hn::Sub(shifted, rounder)));
  // What is lost beside 1 would bring in subnormal numbers, which are slow.
  return hn::IfThenZeroElse(hn::Lt(shifted, hn::Set(kFloats, kRounder - 72)), power);
}

struct Key {
  const float* entry;
  std::int32_t position;
  std::int32_t first_token;
  std::int32_t end_token;
};

// One vector of queries. Its words, and the sums of its values, are in arrays of their own.
struct QueryVector {
  std::array<float, kLanes> top;
  std::array<float, kLanes> total;
  std::array<float, kLanes> scale;
  std::array<std::int32_t, kLanes> token;
  std::array<std::int32_t, kLanes> position;
  std::array<std::int32_t, kLanes> head;
};

struct BlockScratch {
  std::vector<QueryVector> vectors;
  Scratch words;
  Scratch sums;
  Scratch rows;
};

// One block's attention for the queries of one key head.
class BlockAttention {
 public:
  BlockAttention(const CausalLayer& layer, const QueryBlock& block, std::size_t key_head,
                 BlockScratch& scratch)
      : layer_(&layer),
        block_(&block),
        layout_(layer.layout),
        key_head_(key_head),
        group_(layer.shape->heads / layer.shape->key_heads),
        lanes_(block.positions.size() * group_),
        window_(layer.window == 0 ? INT32_MAX : static_cast<std::int32_t>(layer.window)),
        last_position_(std::ranges::max(block.positions)),
        rows_(scratch.rows.rows(kLanes, layout_.value_floats())) {
    scratch.vectors.resize(hwy::DivCeil(lanes_, kLanes));
    vectors_ = scratch.vectors;
    words_ = scratch.words.floats(vectors_.size() * kLanes * layout_.key_words());
    sums_ = scratch.sums.floats(vectors_.size() * kLanes * layout_.value_floats());
    std::fill_n(sums_, vectors_.size() * kLanes * layout_.value_floats(), 0.0F);
  }

  void run() {
    for (std::size_t v = 0; v < vectors_.size(); ++v) load_queries(v);
    for (const EntryRun& run : block_->runs) read(run);
    read_chunk();
    for (std::size_t v = 0; v < vectors_.size(); ++v) write_results(v);
  }

 private:
  std::span<float> head_of(const Rows& all, std::size_t lane) const {
    return all[block_->first_row + (lane / group_)].subspan(
        ((key_head_ * group_) + (lane % group_)) * layout_.width, layout_.width);
  }

  // Scores are taken to base 2. The last vector is filled up with its last query.
  void load_queries(std::size_t v) {
    QueryVector& own = vectors_[v];
    own.top.fill(-1e30F);
    own.total.fill(0);
    for (std::size_t i = 0; i < kLanes; ++i) {
      const std::size_t lane = std::min((v * kLanes) + i, lanes_ - 1);
      own.token[i] = static_cast<std::int32_t>(lane / group_);
      own.position[i] = block_->positions[lane / group_];
      own.head[i] = static_cast<std::int32_t>((key_head_ * group_) + (lane % group_));
      const std::span<const float> query = head_of(layer_->queries, lane);
      if (layout_.is_rounded) {
        own.scale[i] = kLog2e * round_to_shorts(query, rows_[i].data());
      } else {
        scale_into(query, kLog2e, rows_[i].data());
      }
    }
    transpose(rows_.columns(0, layout_.key_words()), words_of(v), kLanes);
  }

  void write_results(std::size_t v) {
    transpose({sums_of(v), layout_.value_floats(), kLanes, kLanes}, rows_.data, rows_.stride);
    for (std::size_t i = 0; i < std::min(kLanes, lanes_ - (v * kLanes)); ++i) {
      scale_into(rows_[i].first(layout_.width), 1 / vectors_[v].total[i],
                 head_of(layer_->out, (v * kLanes) + i).data());
    }
  }

  float* words_of(std::size_t v) const { return words_ + (v * kLanes * layout_.key_words()); }
  float* sums_of(std::size_t v) const { return sums_ + (v * kLanes * layout_.value_floats()); }

  void read(const EntryRun& run) {
    const std::span<const std::int32_t> positions = block_->positions;
    const std::int32_t earliest =
        std::ranges::min(positions.subspan(run.first_token, run.end_token - run.first_token));
    const float* const entries = run.entries + ((layer_->first_head + key_head_) * run.head_stride);
    std::int32_t first = run.first_token;
    for (std::int32_t i = std::max(earliest - run.position, window_ - 1) - (window_ - 1);
         i < run.count; ++i) {
      while (positions[first] < run.position + i) ++first;
      chunk_[filled_++] = {entries + (i * layout_.floats()), run.position + i, first,
                           run.end_token};
      if (filled_ == kChunkKeys) read_chunk();
    }
  }

  void read_chunk() {
    const auto keys = std::span(chunk_).first(std::exchange(filled_, 0));
    if (keys.empty()) return;
    Key some = keys.front();  // The tokens that see any of them, and those that see all.
    Key all = some;
    for (const Key& key : keys) {
      some.first_token = std::min(some.first_token, key.first_token);
      some.end_token = std::max(some.end_token, key.end_token);
      all.first_token = std::max(all.first_token, key.first_token);
      all.end_token = std::min(all.end_token, key.end_token);
      all.position = std::min(all.position, key.position);
    }
    const std::size_t end = hwy::DivCeil(some.end_token * group_, kLanes);
    for (std::size_t v = some.first_token * group_ / kLanes; v < end; v += kTileVectors) {
      const std::size_t count = std::min(kTileVectors, end - v);
      const std::int32_t first = vectors_[v].token.front();
      const std::int32_t last = vectors_[v + count - 1].token.back();
      if (all.first_token <= first && last < all.end_token &&
          last_position_ - all.position < window_) {
        attend_tile(v, count, keys, /*is_masked=*/false);
        continue;
      }
      std::array<Key, kChunkKeys> seen;
      const auto copied = std::ranges::copy_if(keys, seen.begin(), [&](const Key& key) {
        return key.first_token <= last && first < key.end_token;
      });
      if (copied.out != seen.begin())
        attend_tile(v, count, {seen.begin(), copied.out}, /*is_masked=*/true);
    }
  }

  template <std::size_t kVectors = kTileVectors>
  void attend_tile(std::size_t first, std::size_t count, std::span<const Key> keys,
                   bool is_masked) {
    if constexpr (kVectors > 1) {
      if (count < kVectors) {
        attend_tile<kVectors - 1>(first, count, keys, is_masked);
        return;
      }
    }
    layout_.is_rounded ? score<kVectors, Integers>(first, keys)
                       : score<kVectors, Floats>(first, keys);
    for (std::size_t v = 0; v < kVectors; ++v) adjust(vectors_[first + v], v, keys, is_masked);
    weigh<kVectors>(first, keys.size());
    mix<kVectors>(first, keys);
  }

  float* score_at(std::size_t key, std::size_t v) {
    return &scores_[(key * kTileLanes) + (v * kLanes)];
  }

  template <std::size_t kVectors, typename Sums>
  HWY_NOINLINE void score(std::size_t first, std::span<const Key> keys) {
    const std::size_t depth = layout_.key_words();
    const float* const words = words_of(first);
    for (std::size_t at = 0; at < keys.size(); at += kSums<kVectors>) {
      const float* entries[kSums<kVectors>];
      hn::Vec<Sums> sums[kSums<kVectors>][kVectors];
      for_each_sum<kVectors>([&](std::size_t i, std::size_t v) HWY_ATTR {
        entries[i] = keys[std::min(at + i, keys.size() - 1)].entry;
        sums[i][v] = hn::Zero(Sums());
      });
      HWY_UNROLL(2)
      for (std::size_t word = 0; word < depth; ++word) {
        Vector queries[kVectors];
        HWY_UNROLL(3)
        for (std::size_t v = 0; v < kVectors; ++v)
          queries[v] = hn::Load(kFloats, words + (((v * depth) + word) * kLanes));
        for_each_sum<kVectors>([&](std::size_t i, std::size_t v) HWY_ATTR {
          sums[i][v] = add_products(hn::Set(kFloats, entries[i][word]), queries[v], sums[i][v]);
        });
      }
      for_each_sum<kVectors>([&](std::size_t i, std::size_t v) HWY_ATTR {
        if constexpr (std::is_same_v<Sums, Floats>) {
          hn::Store(sums[i][v], kFloats, score_at(at + i, v));
        } else {
          const Vector scale = hn::Mul(hn::LoadU(kFloats, vectors_[first + v].scale.data()),
                                       hn::Set(kFloats, entries[i][depth]));
          hn::Store(hn::Mul(hn::ConvertTo(kFloats, sums[i][v]), scale), kFloats,
                    score_at(at + i, v));
        }
      });
    }
  }

  // The position bias, the soft cap and the mask, where there are any.
  void adjust(const QueryVector& own, std::size_t v, std::span<const Key> keys, bool is_masked) {
    const auto change = [&](const auto& function) HWY_ATTR {
      for (std::size_t i = 0; i < keys.size(); ++i)
        hn::Store(function(hn::Load(kFloats, score_at(i, v)), keys[i]), kFloats, score_at(i, v));
    };
    const auto whole = [](auto number) HWY_ATTR {
      return hn::Set(kIntegers, static_cast<std::int32_t>(number));
    };
    const auto positions = hn::LoadU(kIntegers, own.position.data());
    if (const float cap = layer_->shape->score_cap * kLog2e; cap != 0)
      change([&](Vector score, const Key&) HWY_ATTR { return soft_capped(score, cap); });
    if (const at::Tensor& bias = layer_->shape->position_bias; bias.defined()) {
      const auto* const table = bias.data_ptr<float>();
      const std::int64_t reach = bias.size(1) / 2;
      const auto centres =
          hn::MulAdd(hn::LoadU(kIntegers, own.head.data()), whole(bias.stride(0)), whole(reach));
      change([&](Vector score, const Key& key) HWY_ATTR {
        const auto offset =
            hn::Clamp(hn::Sub(whole(key.position), positions), whole(-reach), whole(0));
        return hn::MulAdd(hn::GatherIndex(kFloats, table, hn::Add(centres, offset)),
                          hn::Set(kFloats, kLog2e), score);
      });
    }
    if (!is_masked) return;
    const auto tokens = hn::LoadU(kIntegers, own.token.data());
    const auto unseen = hn::Sub(positions, whole(window_));
    change([&](Vector score, const Key& key) HWY_ATTR {
      const auto reads =
          hn::And(hn::Ge(tokens, whole(key.first_token)), hn::Lt(tokens, whole(key.end_token)));
      const auto sees = hn::And(reads, hn::Lt(unseen, whole(key.position)));
      return hn::IfThenElse(hn::RebindMask(kFloats, sees), score, hn::Set(kFloats, kNoScore));
    });
  }

  // Turns the scores into weights, and finds by how much the earlier sums shrink beside them.
  template <std::size_t kVectors>
  HWY_NOINLINE void weigh(std::size_t first, std::size_t keys) {
    const auto for_each_score = [&](const auto& visit) HWY_ATTR {
      for (std::size_t i = 0; i < keys; ++i) {
        HWY_UNROLL(3)
        for (std::size_t v = 0; v < kVectors; ++v) visit(v, score_at(i, v));
      }
    };
    Vector tops[kVectors];
    Vector totals[kVectors];
    for (std::size_t v = 0; v < kVectors; ++v)
      tops[v] = hn::LoadU(kFloats, vectors_[first + v].top.data());
    for_each_score([&](std::size_t v, const float* score)
                       HWY_ATTR { tops[v] = hn::Max(tops[v], hn::Load(kFloats, score)); });
    for (std::size_t v = 0; v < kVectors; ++v) {
      QueryVector& own = vectors_[first + v];
      const Vector half = hn::Ceil(hn::Mul(tops[v], hn::Set(kFloats, 0.5F)));
      tops[v] = hn::Add(half, half);
      const Vector shrinkage = weight_of(hn::LoadU(kFloats, own.top.data()), tops[v]);
      hn::Store(shrinkage, kFloats, &shrinkages_[v * kLanes]);
      hn::StoreU(tops[v], kFloats, own.top.data());
      totals[v] = hn::Mul(hn::LoadU(kFloats, own.total.data()), shrinkage);
    }
    for_each_score([&](std::size_t v, float* score) HWY_ATTR {
      const Vector weight = weight_of(hn::Load(kFloats, score), tops[v]);
      totals[v] = hn::Add(totals[v], weight);
      hn::Store(weight, kFloats, score);
    });
    for (std::size_t v = 0; v < kVectors; ++v)
      hn::StoreU(totals[v], kFloats, vectors_[first + v].total.data());
  }

  template <std::size_t kVectors>
  HWY_NOINLINE void mix(std::size_t first, std::span<const Key> keys) {
    const std::size_t width = layout_.value_floats();
    const std::size_t start = layout_.value_start();
    float* const all_sums = sums_of(first);
    for (std::size_t column = 0; column < width; column += kSums<kVectors>) {
      const auto place = [&](std::size_t i, std::size_t v) {
        return all_sums + (((v * width) + column + i) * kLanes);
      };
      // The passes over a chunk ask between them for the whole of the next.
      const std::size_t ahead =
          (kChunkKeys * layout_.floats()) + (column * layout_.floats() / width);
      Vector sums[kSums<kVectors>][kVectors];
      for_each_sum<kVectors>([&](std::size_t i, std::size_t v) HWY_ATTR {
        sums[i][v] =
            hn::Mul(hn::Load(kFloats, place(i, v)), hn::Load(kFloats, &shrinkages_[v * kLanes]));
      });
      HWY_UNROLL(2)
      for (std::size_t key = 0; key < keys.size(); ++key) {
        __builtin_prefetch(keys[key].entry + ahead, 0, 2);
        const float* const value = keys[key].entry + start + column;
        Vector weights[kVectors];
        HWY_UNROLL(3)
        for (std::size_t v = 0; v < kVectors; ++v) weights[v] = hn::Load(kFloats, score_at(key, v));
        for_each_sum<kVectors>([&](std::size_t i, std::size_t v) HWY_ATTR {
          sums[i][v] = hn::MulAdd(hn::Set(kFloats, value[i]), weights[v], sums[i][v]);
        });
      }
      for_each_sum<kVectors>([&](std::size_t i, std::size_t v)
                                 HWY_ATTR { hn::Store(sums[i][v], kFloats, place(i, v)); });
    }
  }

  HWY_ALIGN std::array<float, kChunkKeys * kTileLanes> scores_;
  HWY_ALIGN std::array<float, kTileLanes> shrinkages_;
  std::array<Key, kChunkKeys> chunk_;
  std::size_t filled_ = 0;
  const CausalLayer* layer_;
  const QueryBlock* block_;
  EntryLayout layout_;
  std::size_t key_head_;
  std::size_t group_;
  std::size_t lanes_;
  std::int32_t window_;
  std::int32_t last_position_;
  Rows rows_;  // One vector's queries or results, a row each.
  std::span<QueryVector> vectors_;
  float* words_;  // [vectors, key words, lanes]
  float* sums_;   // [vectors, value floats, lanes]
};

void attend_block(const CausalLayer& layer, const QueryBlock& block, std::size_t key_head) {
  thread_local BlockScratch scratch;
  BlockAttention(layer, block, key_head, scratch).run();
}

}  // namespace
}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(modernize-avoid-c-arrays)

#if HWY_ONCE
namespace kgprobe {

HWY_EXPORT(attend_block);
HWY_EXPORT(round_to_shorts);

void EntryLayout::store(std::span<const float> keys, std::span<const float> values, float* entry,
                        std::size_t head_stride) const {
  for (std::size_t at = 0; at < keys.size(); at += width, entry += head_stride) {
    if (is_rounded) {
      entry[key_words()] = HWY_DYNAMIC_DISPATCH(round_to_shorts)(keys.subspan(at, width), entry);
    } else {
      std::copy_n(&keys[at], width, entry);
    }
    std::fill(std::copy_n(&values[at], width, entry + value_start()), entry + floats(), 0.0F);
  }
}

void attend_causally(const CausalLayer& layer, std::span<const QueryBlock> blocks) {
  // The last blocks have the most keys, so they go first, and the threads finish together.
  in_parallel(layer.shape->key_heads * blocks.size(), [&](std::size_t task) {
    HWY_DYNAMIC_DISPATCH(attend_block)(
        layer, blocks.rbegin()[static_cast<std::ptrdiff_t>(task % blocks.size())],
        task / blocks.size());
  });
}

}  // namespace kgprobe
#endif
