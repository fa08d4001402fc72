#include "model/t5/forward.h"

#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <numeric>

#include "kgprobe/base/error.h"
#include "model/kernels/rows.h"

namespace kgprobe {
namespace {

void check_ids(const TokenIds& ids, const T5Config& config) {
  if (ids.empty()) throw std::invalid_argument("an empty prompt or target cannot be scored");
  for (const TokenId id : ids) {
    if (id >= 0 && id < config.vocab_size) continue;
    throw InputError(
        fmt::format("token {} is outside the model's vocabulary of {}; use the "
                    "tokenizer and config that belong to these weights",
                    id, config.vocab_size));
  }
}

}  // namespace

struct T5Forward::Batch {
  TokenIds prompts;
  TokenTrie targets;
  AttentionPattern encoder;
  AttentionPattern decoder;
  AttentionPattern cross;
  std::vector<Pick> picks;  ///< Every token of every target, in the requests' order.
};

T5Forward::T5Forward(const T5Weights& weights, std::unique_ptr<Kernels> kernels)
    : weights_(&weights), kernels_(std::move(kernels)) {}

T5Forward::Batch T5Forward::arrange(std::span<const ScoreRequest> requests) const {
  const T5Config& config = weights_->config;
  Batch batch;
  for (const ScoreRequest& request : requests) {
    check_ids(request.prompt, config);
    if (request.targets.empty()) throw std::invalid_argument("a prompt needs a target to score");
    const RowRange prompt{.begin = std::ssize(batch.prompts), .size = std::ssize(request.prompt)};
    batch.prompts.insert(batch.prompts.end(), request.prompt.begin(), request.prompt.end());

    // Each token is predicted from those before it, so a target's last token needs no row.
    std::vector<TokenIds> inputs;
    for (const TokenIds& target : request.targets) {
      check_ids(target, config);
      TokenIds& input = inputs.emplace_back(1, config.start_id);
      input.insert(input.end(), target.begin(), target.end() - 1);
    }
    check_ids(inputs.front(), config);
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
  batch.encoder.heads = batch.decoder.heads = config.heads;
  batch.encoder.position_bias = weights_->encoder.position_bias;
  batch.decoder.position_bias = weights_->decoder.position_bias;
  return batch;
}

std::vector<Logprobs> T5Forward::score(std::span<const ScoreRequest> requests) {
  if (requests.empty()) return {};
  Batch batch = arrange(requests);
  batch.decoder.trie = &batch.targets;

  encoded_ = run_stack(weights_->encoder, batch.prompts, batch.encoder, nullptr);
  std::swap(encoded_buffer_, norm_buffer_);  // Keeps the decoder from overwriting it.
  const at::Tensor decoded =
      run_stack(weights_->decoder, batch.targets.token, batch.decoder, &batch.cross);
  const std::vector<float> picked = kernels_->pick_logprobs(decoded, weights_->head, batch.picks);

  std::vector<Logprobs> scores;
  auto next = picked.begin();
  for (const ScoreRequest& request : requests) {
    Logprobs& sums = scores.emplace_back();
    for (const TokenIds& target : request.targets) {
      sums.push_back(std::accumulate(next, next + std::ssize(target), 0.0));
      next += std::ssize(target);
    }
  }
  return scores;
}

// Returns [ids, d_model], in `norm_buffer_`.
at::Tensor T5Forward::run_stack(const T5Weights::Stack& stack, const TokenIds& ids,
                                const AttentionPattern& pattern,
                                const AttentionPattern* cross_pattern) {
  const at::Tensor x = block_of(residual_buffer_, std::ssize(ids), weights_->config.d_model);
  kernels_->embed(stack.embedding, ids, x);
  for (const T5Weights::Layer& layer : stack.layers) {
    add_self_attention(layer.self_attention, pattern, x);
    if (cross_pattern != nullptr) add_cross_attention(layer.cross_attention, *cross_pattern, x);
    kernels_->add_feed_forward(normalised(x, layer.feed_forward_norm), layer.feed_forward, x);
  }
  return normalised(x, stack.final_norm);
}

void T5Forward::add_self_attention(const T5Weights::SelfAttention& weights,
                                   const AttentionPattern& pattern, const at::Tensor& x) {
  const std::int64_t inner = weights.output.inputs;
  const at::Tensor projected = block_of(projection_buffer_, x.size(0), 3 * inner);
  const at::Tensor heads = block_of(heads_buffer_, x.size(0), inner);
  kernels_->linear(normalised(x, weights.norm), weights.queries_keys_values, projected);
  const auto parts = projected.split(inner, 1);
  kernels_->attend(parts[0], parts[1], parts[2], pattern, heads);
  kernels_->add_linear(heads, weights.output, x);
}

void T5Forward::add_cross_attention(const T5Weights::CrossAttention& weights,
                                    const AttentionPattern& pattern, const at::Tensor& x) {
  const T5Config& config = weights_->config;
  const std::int64_t rows = x.size(0);
  const at::Tensor heads = block_of(heads_buffer_, rows, config.heads * config.d_kv);
  // Both [rows * heads, d_model]: each head of each row attends to the encoder's output itself.
  const at::Tensor folded = block_of(projection_buffer_, rows * config.heads, config.d_model);
  const at::Tensor mixed = block_of(mixed_buffer_, rows * config.heads, config.d_model);
  const auto narrow = heads.split(config.d_kv, 1);
  const auto wide = [&](const at::Tensor& all, std::int64_t head) {
    return all.slice(0, head, std::nullopt, config.heads);
  };

  kernels_->linear(normalised(x, weights.norm), weights.queries, heads);
  for (std::int64_t head = 0; head < config.heads; ++head) {
    kernels_->linear(narrow[head], weights.transposed_keys[head], wide(folded, head));
  }
  kernels_->attend(folded, encoded_, encoded_, pattern, mixed);
  for (std::int64_t head = 0; head < config.heads; ++head) {
    kernels_->linear(wide(mixed, head), weights.values[head], narrow[head]);
  }
  kernels_->add_linear(heads, weights.output, x);
}

at::Tensor T5Forward::normalised(const at::Tensor& x, const at::Tensor& gain) {
  at::Tensor out = block_of(norm_buffer_, x.size(0), x.size(1));
  kernels_->rms_norm(x, gain, weights_->config.norm_epsilon, out);
  return out;
}

at::Tensor T5Forward::block_of(at::Tensor& buffer, std::int64_t rows, std::int64_t width) const {
  const auto stride = static_cast<std::int64_t>(padded_stride(width));
  if (!buffer.defined() || buffer.numel() < rows * stride) {
    // Batches vary a little in size; the spare room spares most of them a fresh allocation.
    buffer = at::empty({rows * stride * 5 / 4}, at::dtype(at::kFloat).device(kernels_->device()));
  }
  return buffer.as_strided({rows, width}, {stride, 1});
}

}  // namespace kgprobe
