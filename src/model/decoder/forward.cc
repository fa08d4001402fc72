#include "model/decoder/forward.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>
#include <map>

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

class DecoderForward final : public Forward {
 public:
  DecoderForward(const DecoderWeights& weights, std::unique_ptr<Kernels> kernels)
      : weights_(&weights), config_(&weights.config), kernels_(std::move(kernels)) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> requests) override {
    check_requests(requests, config_->vocab_size);
    const Batch batch = arrange(requests);
    const at::Tensor angles =
        gather(*kernels_, angle_table(batch.trie), batch.trie.depth, angle_buffer_);
    at::Tensor x = gather(*kernels_, weights_->embedding, batch.trie.token,
                          residual_buffer_);  // [nodes, width]
    if (config_->is_gemma) x.mul_(std::sqrt(config_->width));

    std::map<std::int64_t, std::unique_ptr<Attention>> by_window;
    for (std::size_t index = 0; index < weights_->layers.size(); ++index) {
      const DecoderWeights::Layer& layer = weights_->layers[index];
      auto& attention = by_window[config_->windows[index]];
      if (!attention) attention = prepare_attention(batch, config_->windows[index]);
      at::Tensor heads = attend(layer, *attention, angles, x);
      if (index + 1 == weights_->layers.size()) {
        heads = gather(*kernels_, heads, batch.predicting_nodes, projection_buffer_);
        x = gather(*kernels_, x, batch.predicting_nodes, heads_buffer_);
      }
      add_block(x, layer.after_attention_norm,
                [&](const at::Tensor& sum) { kernels_->add_linear(heads, layer.output, sum); });
      add_block(x, layer.after_feed_forward_norm, [&](const at::Tensor& sum) {
        kernels_->add_feed_forward(normalised(x, layer.feed_forward_norm), layer.feed_forward, sum);
      });
    }
    return sum_by_target(
        requests, kernels_->pick_logprobs(normalised(x, weights_->final_norm), weights_->head,
                                          config_->logit_cap, batch.picks));
  }

 private:
  std::unique_ptr<Attention> prepare_attention(const Batch& batch, std::int64_t window) {
    return kernels_->prepare_attention({.segments = batch.segments,
                                        .heads = config_->heads,
                                        .heads_per_key = config_->heads / config_->key_heads,
                                        .trie = &batch.trie,
                                        .window = window,
                                        .score_cap = config_->score_cap});
  }

  // Returns [nodes, heads * head width].
  at::Tensor attend(const DecoderWeights::Layer& layer, Attention& attention,
                    const at::Tensor& angles, const at::Tensor& x) {
    const std::int64_t queries = config_->heads * config_->head_width;
    const std::int64_t keys = config_->key_heads * config_->head_width;
    const at::Tensor projected =
        projection_buffer_.block(x.size(0), queries + (2 * keys), x.device());
    at::Tensor heads = heads_buffer_.block(x.size(0), queries, x.device());
    kernels_->linear(normalised(x, layer.attention_norm), layer.queries_keys_values, projected);
    const auto parts = projected.split_with_sizes({queries, keys, keys}, 1);
    kernels_->rotate(parts[0], angles,
                     {layer.query_norm, config_->norm_epsilon, config_->score_scale});
    kernels_->rotate(parts[1], angles, {layer.key_norm, config_->norm_epsilon, 1});
    attention.apply(parts[0], parts[1], parts[2], heads);
    return heads;
  }

  // Adds a block's output to x, by way of a norm if there is one.
  template <typename AddTo>
  void add_block(const at::Tensor& x, const at::Tensor& gain, const AddTo& add_to) {
    if (!gain.defined()) return add_to(x);
    const at::Tensor output = block_buffer_.block(x.size(0), x.size(1), x.device()).zero_();
    add_to(output);
    x.add_(normalised(output, gain));
  }

  at::Tensor normalised(const at::Tensor& x, const at::Tensor& gain) {
    return rms_norm(*kernels_, x, gain, config_->norm_epsilon, norm_buffer_);
  }

  // [positions, head width], grown as needed.
  const at::Tensor& angle_table(const TokenTrie& trie) {
    const std::int64_t needed = std::ranges::max(trie.depth) + 1;
    if (!angle_table_.defined() || angle_table_.size(0) < needed) {
      const at::Tensor table = at::empty({2 * needed, config_->head_width}, at::kFloat);
      for (std::int64_t position = 0; position < table.size(0); ++position) {
        config_->rope.write_row(position,
                                table.data_ptr<float>() + (position * config_->head_width));
      }
      angle_table_ = table.to(kernels_->device());
    }
    return angle_table_;
  }

  const DecoderWeights* weights_;
  const DecoderConfig* config_;
  std::unique_ptr<Kernels> kernels_;
  at::Tensor angle_table_;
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
