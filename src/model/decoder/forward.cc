#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/decoder/weights.h"
#include "model/kernels/upload.h"

namespace kgprobe {
namespace {

// A segment's queries are compared with all of its keys, so long ones would waste half the work.
constexpr std::int64_t kLongestSegment = 128;

struct Batch {
  TokenTrie trie;
  std::vector<AttentionPattern::Segment> segments;
  std::vector<std::int32_t> predicting_nodes;
  std::vector<Pick> picks;  // Their rows index `predicting_nodes`.
};

// Any runs of consecutive nodes would do; these keep unrelated prompts apart.
std::vector<AttentionPattern::Segment> divide(std::vector<std::int32_t> prompt_ends,
                                              const TokenTrie& trie) {
  for (std::int32_t& node : prompt_ends) node = trie.subtree_end[node];
  std::ranges::sort(prompt_ends);
  std::vector<AttentionPattern::Segment> segments;
  for (std::int64_t begin = 0; const std::int32_t end : prompt_ends) {
    while (begin < end) {
      const RowRange rows{.begin = begin, .size = std::min(end - begin, kLongestSegment)};
      segments.push_back({.queries = rows, .keys = rows});
      begin += rows.size;
    }
  }
  return segments;
}

Batch arrange(std::span<const ScoreRequest> requests) {
  // Each token is predicted from those before it, so a target's last token needs no row.
  std::vector<TokenIds> inputs;
  for (const ScoreRequest& request : requests) {
    for (const TokenIds& target : request.targets) {
      TokenIds& input = inputs.emplace_back(request.prompt);
      input.insert(input.end(), target.begin(), target.end() - 1);
    }
  }
  Batch batch;
  const auto paths = batch.trie.add(inputs);
  std::vector<std::int32_t> prompt_ends;
  std::map<std::int32_t, std::int64_t> row_of_node;
  for (auto path = paths.begin(); const ScoreRequest& request : requests) {
    prompt_ends.push_back((*path)[request.prompt.size() - 1]);
    for (const TokenIds& target : request.targets) {
      const auto nodes = std::span(*path++).last(target.size());
      for (std::size_t i = 0; i < target.size(); ++i) {
        const auto [entry, is_new] = row_of_node.try_emplace(nodes[i], row_of_node.size());
        if (is_new) batch.predicting_nodes.push_back(nodes[i]);
        batch.picks.push_back({.row = entry->second, .token = target[i]});
      }
    }
  }
  batch.segments = divide(std::move(prompt_ends), batch.trie);
  return batch;
}

// The path's first `length` tokens.
KvPath start_of(const KvPath& path, std::int64_t length) {
  KvPath start;
  for (auto span = path.begin(); length > 0; length -= span++->size) {
    start.push_back({span->block, std::min(span->size, length)});
  }
  return start;
}

// The longest start of a prompt that an earlier one has in the KV cache.
KvPath known_start(const std::deque<Prefix>& prefixes, std::size_t index) {
  const auto cached = [&](std::size_t i) {
    return std::span(prefixes[i].prompt).first(prefixes[i].prompt.size() - 1);
  };
  std::size_t best = index;
  std::int64_t longest = 0;
  for (std::size_t other = 0; other < index; ++other) {
    const auto own = cached(index);
    const std::int64_t shared = std::ranges::mismatch(own, cached(other)).in1 - own.begin();
    if (shared <= longest) continue;
    longest = shared;
    best = other;
  }
  return start_of(prefixes[best].sequence.path, longest);
}

class DecoderForward final : public Forward {
 public:
  DecoderForward(const DecoderWeights& weights, std::unique_ptr<Kernels> kernels)
      : weights_(&weights),
        config_(&weights.config),
        kernels_(std::move(kernels)),
        cache_(
            kernels_->make_kv_cache({std::ssize(weights.layers), config_->heads, config_->key_heads,
                                     config_->head_width, config_->score_cap})),
        experts_(config_->experts, *kernels_) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> requests) override {
    check_requests(requests, config_->vocab_size);
    const Batch batch = arrange(requests);
    std::map<std::int64_t, std::unique_ptr<Attention>> by_window;
    const auto attend = [&](std::int64_t layer, const auto&... tensors) {
      auto& attention = by_window[config_->layers[layer].window];
      if (!attention) attention = prepare_attention(batch, config_->layers[layer].window);
      attention->apply(tensors...);
    };
    const at::Tensor states =
        run_layers(batch.trie.token, batch.trie.depth, attend, batch.predicting_nodes);
    return sum_by_target(
        requests, kernels_->pick_logprobs(states, weights_->head, config_->logit_cap, batch.picks));
  }

  // Each reply reads its prompt's last token itself, so no logits need keeping.
  void prefill(std::deque<Prefix>& prefixes, std::size_t first_new) override {
    constexpr std::array<std::int32_t, 1> kAnyRow = {0};
    CachedRows rows;
    for (std::size_t i = first_new; i < prefixes.size(); ++i) {
      const TokenIds& prompt = prefixes[i].prompt;
      check_tokens(prompt, config_->vocab_size);
      prefixes[i].sequence = {.path = known_start(prefixes, i), .next = prompt.back()};
      KvPath& path = prefixes[i].sequence.path;
      const std::int64_t known = length_of(path);
      const std::int64_t end = std::ssize(prompt) - 1;
      if (known < end) path.push_back({cache_->allocate(end - known), end - known});
      for (std::int64_t position = known; position < end; position += kLongestSegment) {
        rows.add(path, position,
                 std::span(prompt).subspan(position, std::min(kLongestSegment, end - position)));
        if (rows.tokens.size() >= prefill_tokens(*kernels_))
          run_cached(std::exchange(rows, {}), kAnyRow);
      }
    }
    if (!rows.tokens.empty()) run_cached(rows, kAnyRow);
  }

  at::Tensor decode(std::span<const Feed> feeds) override {
    const CachedRows rows = extend_paths(feeds, *cache_);
    check_tokens(rows.tokens, config_->vocab_size);
    return run_cached(rows, {});
  }

  at::Tensor logits(const at::Tensor& states) override {
    at::Tensor out = logit_buffer_.block(states.size(0), config_->vocab_size, kernels_->floats());
    kernels_->logits(states, weights_->head, config_->logit_cap, out);
    return out;
  }

 private:
  at::Tensor run_cached(const CachedRows& rows, std::span<const std::int32_t> wanted_rows) {
    cache_->prepare(rows.extensions);
    const auto attend = [&](std::int64_t layer, const auto&... tensors) {
      cache_->attend(layer, config_->layers[layer].window, tensors...);
    };
    return run_layers(rows.tokens, rows.positions, attend, wanted_rows);
  }

  // Returns the final states of the wanted rows, or of all if none is named.
  at::Tensor run_layers(const TokenIds& tokens, const std::vector<std::int32_t>& positions,
                        const Attend& attend, std::span<const std::int32_t> wanted_rows) {
    const std::vector<at::Tensor> angles = angles_at(positions);
    Residual x(gather(*kernels_, weights_->embedding, tokens, residual_buffer_));  // [rows, width]
    if (config_->scales_embedding) x.rows().mul_(std::sqrt(config_->width));
    if (weights_->positions.defined())
      x.rows().add_(gather(*kernels_, weights_->positions, positions, block_buffer_));
    for (std::int64_t index = 0; index < std::ssize(weights_->layers); ++index) {
      const DecoderWeights::Layer& layer = weights_->layers[index];
      at::Tensor heads = attend_in(index, attend, angles[config_->layers[index].rope], x);
      if (&layer == &weights_->layers.back() && !wanted_rows.empty()) {
        heads = gather(*kernels_, heads, wanted_rows, projection_buffer_, heads.scalar_type());
        x = Residual(gather(*kernels_, x.rows(), wanted_rows, heads_buffer_));
      }
      if (config_->has_parallel_residual) add_feed_forward(layer, x);
      add_block(x, layer.after_attention_norm,
                [&](Residual& sum) { kernels_->add_linear(heads, layer.output, sum); });
      if (!config_->has_parallel_residual) add_feed_forward(layer, x);
    }
    return normalise(*kernels_, normed(x, weights_->final_norm), norm_buffer_);
  }

  void add_feed_forward(const DecoderWeights::Layer& layer, Residual& x) {
    add_block(x, layer.after_feed_forward_norm, [&](Residual& sum) {
      const Normed input = normed(x, layer.feed_forward_norm);
      if (const auto* experts = std::get_if<ExpertsWeights>(&layer.feed_forward)) {
        experts_.add(input, *experts, sum);
      } else {
        kernels_->add_feed_forward(input, std::get<FeedForwardWeights>(layer.feed_forward), sum);
      }
    });
  }

  std::unique_ptr<Attention> prepare_attention(const Batch& batch, std::int64_t window) {
    return kernels_->prepare_attention({.segments = batch.segments,
                                        .heads = config_->heads,
                                        .heads_per_key = config_->heads / config_->key_heads,
                                        .trie = &batch.trie,
                                        .window = window,
                                        .score_cap = config_->score_cap});
  }

  // Returns [nodes, heads * head width].
  at::Tensor attend_in(std::int64_t index, const Attend& attend, const at::Tensor& angles,
                       Residual& x) {
    const DecoderWeights::Layer& layer = weights_->layers[index];
    const std::int64_t queries = config_->heads * config_->head_width;
    const std::int64_t keys = config_->key_heads * config_->head_width;
    const at::Tensor projected =
        projection_buffer_.block(x.size(), queries + (2 * keys), kernels_->activations());
    at::Tensor heads = heads_buffer_.block(x.size(), queries, kernels_->activations());
    kernels_->normed_linear(normed(x, layer.attention_norm), layer.queries_keys_values, projected);
    const auto parts = projected.split_with_sizes({queries, keys, keys}, 1);
    rotate(parts[0], angles, layer.query_norm, config_->layers[index].score_scale);
    rotate(parts[1], angles, layer.key_norm, 1);
    attend(index, parts[0], parts[1], parts[2], heads);
    return heads;
  }

  void rotate(const at::Tensor& heads, const at::Tensor& angles, const at::Tensor& gain,
              float factor) {
    const bool together = config_->normalises_heads_together;
    if (together) {
      const at::Tensor copy = block_buffer_.block(heads.size(0), heads.size(1), kernels_->floats());
      kernels_->normalise({copy.copy_(heads), gain, config_->norm_epsilon}, heads);
    }
    kernels_->rotate(heads, angles,
                     {together ? at::Tensor() : gain, config_->norm_epsilon, factor});
  }

  // Adds a block's output to x, by way of a norm if there is one.
  template <typename AddTo>
  void add_block(Residual& x, const DecoderWeights::Norm& norm, const AddTo& add_to) {
    if (!norm.gain.defined()) {
      add_to(x);
      return;
    }
    Residual output(block_buffer_.block(x.size(), config_->width, kernels_->floats()).zero_());
    add_to(output);
    const at::Tensor sum = norm_buffer_.block(x.size(), config_->width, kernels_->floats());
    kernels_->normalise(normed(output, norm), sum);
    x.rows().add_(sum);
  }

  Normed normed(Residual& x, const DecoderWeights::Norm& norm) const {
    return x.normed(norm.gain, config_->norm_epsilon, norm.bias);
  }

  // [rows, head width] for each RoPE.
  std::vector<at::Tensor> angles_at(const std::vector<std::int32_t>& positions) {
    const std::int64_t needed = std::ranges::max(positions) + 1;
    if (config_->longest && std::cmp_greater(needed, *config_->longest)) {
      throw InputError(fmt::format("a text of {} tokens is beyond the model's {} positions", needed,
                                   *config_->longest));
    }
    if (!angle_table_.defined() || angle_table_.size(0) < needed) fill_angle_table(2 * needed);
    return gather(*kernels_, angle_table_, positions, angle_buffer_).split(config_->head_width, 1);
  }

  void fill_angle_table(std::int64_t positions) {
    const std::int64_t width = config_->head_width;
    const at::Tensor table = staging_for(
        kernels_->device(), {positions, std::ssize(config_->ropes) * width}, at::kFloat);
    auto* next = table.data_ptr<float>();
    for (std::int64_t position = 0; position < positions; ++position) {
      for (const Rope& rope : config_->ropes)
        rope.write_row(position, std::span(std::exchange(next, next + width), width));
    }
    angle_table_ = send(table, kernels_->device());
  }

  const DecoderWeights* weights_;
  const DecoderConfig* config_;
  std::unique_ptr<Kernels> kernels_;
  std::unique_ptr<KvCache> cache_;
  MixtureOfExperts experts_;
  at::Tensor angle_table_;
  Buffer logit_buffer_;
  Buffer angle_buffer_;
  Buffer residual_buffer_;
  Buffer norm_buffer_;
  Buffer projection_buffer_;
  Buffer heads_buffer_;
  Buffer block_buffer_;
};

}  // namespace

std::unique_ptr<Forward> make_forward(const DecoderWeights& weights,
                                      std::unique_ptr<Kernels> kernels) {
  return std::make_unique<DecoderForward>(weights, std::move(kernels));
}

}  // namespace kgprobe
