#include <ATen/ops/cat.h>

#include <algorithm>

#include "model/t5/cross_attention.h"
#include "model/t5/weights.h"

namespace kgprobe {
namespace {

struct T5Batch {
  TokenIds prompts;
  TokenTrie targets;
  AttentionPattern encoder;
  AttentionPattern decoder;
  std::vector<AttentionPattern::Segment> cross;
  std::vector<Pick> picks;
};

T5Batch arrange(std::span<const ScoreRequest> requests, const T5Weights& weights) {
  const T5Config& config = weights.config;
  T5Batch batch;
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
    batch.encoder.segments.push_back({.queries = prompt, .keys = prompt});
    batch.decoder.segments.push_back({.queries = nodes, .keys = nodes});
    batch.cross.push_back({.queries = nodes, .keys = prompt});
  }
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
        cache_(kernels_->make_kv_cache({weights.config.decoder_layers, weights.config.heads,
                                        weights.config.heads, weights.config.d_kv, 0,
                                        weights.decoder.position_bias})),
        cross_(weights, *kernels_) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> requests) override {
    check_requests(requests, weights_->config.vocab_size);
    T5Batch batch = arrange(requests, *weights_);
    batch.decoder.trie = &batch.targets;

    prompts_.clear();
    cross_.set_encoded(run_stack(weights_->encoder, batch.prompts,
                                 in_every_layer(*kernels_->prepare_attention(batch.encoder))),
                       /*is_reused=*/false);
    std::swap(encoded_buffer_, norm_buffer_);  // Keeps the decoder from overwriting it.
    cross_.prepare(std::move(batch.cross));
    const at::Tensor decoded =
        run_stack(weights_->decoder, batch.targets.token,
                  in_every_layer(*kernels_->prepare_attention(batch.decoder)));
    return sum_by_target(requests,
                         kernels_->pick_logprobs(decoded, weights_->head, 0, batch.picks));
  }

  void prefill(std::deque<Prefix>& prefixes, std::size_t first_new) override {
    for (std::size_t next = first_new; next < prefixes.size();) {
      AttentionPattern pattern{.heads = weights_->config.heads,
                               .position_bias = weights_->encoder.position_bias};
      TokenIds ids;
      for (std::size_t i = next; i < prefixes.size() && ids.size() < prefill_tokens(*kernels_);
           ++i) {
        const RowRange rows{.begin = std::ssize(ids), .size = std::ssize(prefixes[i].prompt)};
        pattern.segments.push_back({.queries = rows, .keys = rows});
        std::ranges::copy(prefixes[i].prompt, std::back_inserter(ids));
      }
      check_tokens(ids, weights_->config.vocab_size);
      const at::Tensor encoded =
          run_stack(weights_->encoder, ids, in_every_layer(*kernels_->prepare_attention(pattern)));
      for (const AttentionPattern::Segment& segment : pattern.segments) {
        prefixes[next++].sequence = {
            .encoded = encoded.narrow(0, segment.keys.begin, segment.keys.size).clone(),
            .next = weights_->config.start_id};
      }
    }
  }

  at::Tensor decode(std::span<const Feed> feeds) override {
    const CachedRows rows = extend_paths(feeds, *cache_);
    check_tokens(rows.tokens, weights_->config.vocab_size);
    cache_->prepare(rows.extensions);
    const auto attend = [&](std::int64_t layer, const auto&... tensors) {
      cache_->attend(layer, 0, tensors...);
    };
    prepare_cross_attention(feeds);
    return run_stack(weights_->decoder, rows.tokens, attend);
  }

  at::Tensor logits(const at::Tensor& states) override {
    at::Tensor out =
        logit_buffer_.block(states.size(0), weights_->config.vocab_size, kernels_->floats());
    kernels_->logits(states, weights_->head, 0, out);
    return out;
  }

 private:
  // Neighbours that have the same prompt share a segment.
  void prepare_cross_attention(std::span<const Feed> feeds) {
    std::vector<AttentionPattern::Segment> segments;
    std::vector<at::Tensor> prompts;
    std::int64_t queries = 0;
    std::int64_t keys = 0;
    for (const Feed& feed : feeds) {
      const at::Tensor& encoded = feed.sequence->encoded;
      if (prompts.empty() || !prompts.back().is_same(encoded)) {
        prompts.push_back(encoded);
        segments.push_back({.queries = {queries, 0}, .keys = {keys, encoded.size(0)}});
        keys += encoded.size(0);
      }
      segments.back().queries.size += std::ssize(feed.tokens);
      queries += std::ssize(feed.tokens);
    }
    if (!std::ranges::equal(prompts, prompts_, &at::Tensor::is_same)) {
      cross_.set_encoded(at::cat(prompts), /*is_reused=*/true);
      prompts_ = std::move(prompts);
    }
    cross_.prepare(std::move(segments));
  }

  // Returns [ids, d_model], in `norm_buffer_`.
  at::Tensor run_stack(const T5Weights::Stack& stack, const TokenIds& ids, const Attend& attend) {
    Residual x(gather(*kernels_, stack.embedding, ids, residual_buffer_));
    for (std::int64_t index = 0; index < std::ssize(stack.layers); ++index) {
      const T5Weights::Layer& layer = stack.layers[index];
      const T5Weights::SelfAttention& weights = layer.self_attention;
      const at::Tensor projected = index == 0 && !kernels_->prefers_large_operations()
                                       ? project_tokens(weights, stack.embedding, ids)
                                       : project(weights, x, projection_buffer_);
      const at::Tensor heads =
          heads_buffer_.block(x.size(), weights.output.inputs, kernels_->activations());
      const auto parts = projected.split(weights.output.inputs, 1);
      attend(index, parts[0], parts[1], parts[2], heads);
      kernels_->add_linear(heads, weights.output, x);
      if (&stack == &weights_->decoder) {
        const T5Weights::CrossAttention& cross = layer.cross_attention;
        kernels_->normed_linear(normed(x, cross.norm), cross.queries, heads);
        kernels_->add_linear(cross_.attend(index, heads, projection_buffer_, mixed_buffer_),
                             cross.output, x);
      }
      kernels_->add_feed_forward(normed(x, layer.feed_forward_norm), layer.feed_forward, x);
    }
    return normalise(*kernels_, normed(x, stack.final_norm), norm_buffer_);
  }

  // Returns [rows, 3 * heads * d_kv]: the queries, keys and values.
  at::Tensor project(const T5Weights::SelfAttention& weights, Residual& x, Buffer& buffer) {
    at::Tensor projected =
        buffer.block(x.size(), weights.queries_keys_values.outputs, kernels_->activations());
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
    Residual tokens(gather(*kernels_, embedding, distinct_ids_, heads_buffer_));
    return gather(*kernels_, project(weights, tokens, mixed_buffer_), places_, projection_buffer_);
  }

  Normed normed(Residual& x, const at::Tensor& gain) const {
    return x.normed(gain, weights_->config.norm_epsilon);
  }

  const T5Weights* weights_;
  std::unique_ptr<Kernels> kernels_;
  std::unique_ptr<KvCache> cache_;
  T5CrossAttention cross_;
  std::vector<at::Tensor> prompts_;  // The encodings that `cross_` has from the last step.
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
