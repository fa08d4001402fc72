#include "model/t5/forward.h"

#include <algorithm>

namespace kgprobe {
namespace {

struct Batch {
  TokenIds prompts;
  TokenTrie targets;
  AttentionPattern encoder;
  AttentionPattern decoder;
  AttentionPattern cross;
  std::vector<Pick> picks;
};

Batch arrange(std::span<const ScoreRequest> requests, const T5Weights& weights) {
  const T5Config& config = weights.config;
  Batch batch;
  for (const ScoreRequest& request : requests) {
    const RowRange prompt{.begin = std::ssize(batch.prompts), .size = std::ssize(request.prompt)};
    batch.prompts.insert(batch.prompts.end(), request.prompt.begin(), request.prompt.end());

    // Each token is predicted from those before it, so a target's last token needs no row.
    std::vector<TokenIds> inputs;
    for (const TokenIds& target : request.targets) {
      TokenIds& input = inputs.emplace_back(1, config.start_id);
      input.insert(input.end(), target.begin(), target.end() - 1);
    }
    const std::int64_t first_node = batch.targets.size();
    const auto paths = batch.targets.add(inputs);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      for (std::size_t j = 0; j < paths[i].size(); ++j) {
        batch.picks.push_back({.row = paths[i][j], .token = request.targets[i][j]});
      }
    }

    const RowRange nodes{.begin = first_node, .size = batch.targets.size() - first_node};
    const RowRange node_heads{.begin = nodes.begin * config.heads,
                              .size = nodes.size * config.heads};
    batch.encoder.segments.push_back({.queries = prompt, .keys = prompt});
    batch.decoder.segments.push_back({.queries = nodes, .keys = nodes});
    batch.cross.segments.push_back({.queries = node_heads, .keys = prompt});
  }
  batch.cross.has_fixed_keys = true;
  batch.encoder.heads = batch.decoder.heads = config.heads;
  batch.encoder.position_bias = weights.encoder.position_bias;
  batch.decoder.position_bias = weights.decoder.position_bias;
  return batch;
}

Attend in_every_layer(Attention& attention) {
  return
      [&attention](std::int64_t /*layer*/, const auto&... tensors) { attention.apply(tensors...); };
}

class T5Forward final : public Forward {
 public:
  T5Forward(const T5Weights& weights, std::unique_ptr<Kernels> kernels)
      : weights_(&weights),
        kernels_(std::move(kernels)),
        cache_(kernels_->make_key_cache({weights.config.decoder_layers, weights.config.heads,
                                         weights.config.heads, weights.config.d_kv, 0,
                                         weights.decoder.position_bias})) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> requests) override {
    check_requests(requests, weights_->config.vocab_size);
    Batch batch = arrange(requests, *weights_);
    batch.decoder.trie = &batch.targets;

    encoded_ = run_stack(weights_->encoder, batch.prompts,
                         in_every_layer(*kernels_->prepare_attention(batch.encoder)), nullptr);
    std::swap(encoded_buffer_, norm_buffer_);  // Keeps the decoder from overwriting it.
    const at::Tensor decoded =
        run_stack(weights_->decoder, batch.targets.token,
                  in_every_layer(*kernels_->prepare_attention(batch.decoder)),
                  kernels_->prepare_attention(batch.cross).get());
    return sum_by_target(requests,
                         kernels_->pick_logprobs(decoded, weights_->head, 0, batch.picks));
  }

  void open(std::deque<Opening>& openings, std::size_t first_new) override {
    constexpr std::size_t kPassTokens = 1024;
    for (std::size_t next = first_new; next < openings.size();) {
      AttentionPattern pattern{.segments = {},
                               .heads = weights_->config.heads,
                               .position_bias = weights_->encoder.position_bias};
      TokenIds ids;
      for (std::size_t i = next; i < openings.size() && ids.size() < kPassTokens; ++i) {
        const RowRange rows{.begin = std::ssize(ids), .size = std::ssize(openings[i].prompt)};
        pattern.segments.push_back({.queries = rows, .keys = rows});
        std::ranges::copy(openings[i].prompt, std::back_inserter(ids));
      }
      check_tokens(ids, weights_->config.vocab_size);
      const at::Tensor encoded = run_stack(
          weights_->encoder, ids, in_every_layer(*kernels_->prepare_attention(pattern)), nullptr);
      for (const AttentionPattern::Segment& segment : pattern.segments) {
        openings[next++].sequence = {
            .encoded = encoded.narrow(0, segment.keys.begin, segment.keys.size).clone(),
            .next = weights_->config.start_id};
      }
    }
  }

  at::Tensor read(std::span<const Feed> feeds) override {
    const CachedRows rows = extend_paths(feeds, *cache_);
    check_tokens(rows.tokens, weights_->config.vocab_size);
    cache_->prepare(rows.extensions);
    const auto attend = [&](std::int64_t layer, const auto&... tensors) {
      cache_->attend(layer, 0, tensors...);
    };
    return run_stack(weights_->decoder, rows.tokens, attend, prepare_cross_attention(feeds).get());
  }

  at::Tensor logits(const at::Tensor& states) override {
    at::Tensor out =
        logit_buffer_.block(states.size(0), weights_->config.vocab_size, states.device());
    kernels_->logits(states, weights_->head, 0, out);
    return out;
  }

 private:
  // Also sets `encoded_`. Neighbours that have the same prompt share a segment.
  std::unique_ptr<Attention> prepare_cross_attention(std::span<const Feed> feeds) {
    AttentionPattern pattern{.segments = {}, .has_fixed_keys = true};
    std::vector<at::Tensor> prompts;
    std::int64_t queries = 0;
    std::int64_t keys = 0;
    for (const Feed& feed : feeds) {
      const at::Tensor& encoded = feed.sequence->encoded;
      if (prompts.empty() || !prompts.back().is_same(encoded)) {
        prompts.push_back(encoded);
        pattern.segments.push_back({.queries = {queries, 0}, .keys = {keys, encoded.size(0)}});
        keys += encoded.size(0);
      }
      const std::int64_t rows = std::ssize(feed.tokens) * weights_->config.heads;
      pattern.segments.back().queries.size += rows;
      queries += rows;
    }
    encoded_ = encoded_buffer_.block(keys, weights_->config.d_model, kernels_->device());
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      encoded_.narrow(0, pattern.segments[i].keys.begin, prompts[i].size(0)).copy_(prompts[i]);
    }
    return kernels_->prepare_attention(pattern);
  }

  // Returns [ids, d_model], in `norm_buffer_`.
  at::Tensor run_stack(const T5Weights::Stack& stack, const TokenIds& ids, const Attend& attend,
                       Attention* cross) {
    const at::Tensor x = gather(*kernels_, stack.embedding, ids, residual_buffer_);
    for (std::int64_t index = 0; const T5Weights::Layer& layer : stack.layers) {
      const T5Weights::SelfAttention& weights = layer.self_attention;
      const at::Tensor projected = index == 0 ? project_tokens(weights, stack.embedding, ids)
                                              : project(weights, x, projection_buffer_);
      const at::Tensor heads = heads_buffer_.block(x.size(0), weights.output.inputs, x.device());
      const auto parts = projected.split(weights.output.inputs, 1);
      attend(index++, parts[0], parts[1], parts[2], heads);
      kernels_->add_linear(heads, weights.output, x);
      if (cross != nullptr) add_cross_attention(layer.cross_attention, *cross, x);
      kernels_->add_feed_forward(normed(x, layer.feed_forward_norm), layer.feed_forward, x);
    }
    return rms_norm(*kernels_, normed(x, stack.final_norm), norm_buffer_);
  }

  // Returns [rows, 3 * heads * d_kv]: the queries, keys and values.
  at::Tensor project(const T5Weights::SelfAttention& weights, const at::Tensor& x, Buffer& buffer) {
    at::Tensor projected = buffer.block(x.size(0), weights.queries_keys_values.outputs, x.device());
    kernels_->normed_linear(normed(x, weights.norm), weights.queries_keys_values, projected);
    return projected;
  }

  // In the first layer those depend on the token alone, and a batch's prompts share most of theirs.
  at::Tensor project_tokens(const T5Weights::SelfAttention& weights, const at::Tensor& embedding,
                            const TokenIds& ids) {
    distinct_ids_ = ids;
    std::ranges::sort(distinct_ids_);
    distinct_ids_.erase(std::ranges::unique(distinct_ids_).begin(), distinct_ids_.end());
    places_.clear();
    for (const TokenId id : ids) {
      places_.push_back(static_cast<std::int32_t>(std::ranges::lower_bound(distinct_ids_, id) -
                                                  distinct_ids_.begin()));
    }
    const at::Tensor tokens = gather(*kernels_, embedding, distinct_ids_, heads_buffer_);
    return gather(*kernels_, project(weights, tokens, mixed_buffer_), places_, projection_buffer_);
  }

  void add_cross_attention(const T5Weights::CrossAttention& weights, Attention& attention,
                           const at::Tensor& x) {
    const T5Config& config = weights_->config;
    const std::int64_t rows = x.size(0);
    const at::Tensor heads = heads_buffer_.block(rows, config.heads * config.d_kv, x.device());
    // Both [rows * heads, d_model]: each head of each row attends to the encoder's output itself.
    const at::Tensor folded =
        projection_buffer_.block(rows * config.heads, config.d_model, x.device());
    const at::Tensor mixed = mixed_buffer_.block(rows * config.heads, config.d_model, x.device());
    const auto narrow = heads.split(config.d_kv, 1);
    const auto wide = [&](const at::Tensor& all, std::int64_t head) {
      return all.slice(0, head, std::nullopt, config.heads);
    };

    kernels_->normed_linear(normed(x, weights.norm), weights.queries, heads);
    for (std::int64_t head = 0; head < config.heads; ++head) {
      kernels_->linear(narrow[head], weights.transposed_keys[head], wide(folded, head));
    }
    attention.apply(folded, encoded_, encoded_, mixed);
    for (std::int64_t head = 0; head < config.heads; ++head) {
      kernels_->linear(wide(mixed, head), weights.values[head], narrow[head]);
    }
    kernels_->add_linear(heads, weights.output, x);
  }

  Normed normed(const at::Tensor& x, const at::Tensor& gain) const {
    return {x, gain, weights_->config.norm_epsilon};
  }

  const T5Weights* weights_;
  std::unique_ptr<Kernels> kernels_;
  std::unique_ptr<KeyCache> cache_;
  at::Tensor encoded_;  // The encoder's output for this batch, in `encoded_buffer_`.
  TokenIds distinct_ids_;
  std::vector<std::int32_t> places_;
  Buffer encoded_buffer_;
  Buffer residual_buffer_;
  Buffer norm_buffer_;
  Buffer projection_buffer_;
  Buffer mixed_buffer_;
  Buffer heads_buffer_;
  Buffer logit_buffer_;
};

}  // namespace

std::unique_ptr<Forward> make_forward(const T5Weights& weights, std::unique_ptr<Kernels> kernels) {
  return std::make_unique<T5Forward>(weights, std::move(kernels));
}

}  // namespace kgprobe
