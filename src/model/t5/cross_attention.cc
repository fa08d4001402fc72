#include "model/t5/cross_attention.h"

#include <ATen/ops/empty.h>

namespace kgprobe {

void T5CrossAttention::set_encoded(at::Tensor encoded, bool is_reused) {
  encoded_ = std::move(encoded);
  kept_.assign(is_reused ? weights_->decoder.layers.size() : 0, {});
}

void T5CrossAttention::prepare(std::vector<AttentionPattern::Segment> segments) {
  AttentionPattern pattern{.segments = std::move(segments), .heads = weights_->config.heads};
  if (weights_->is_folded) {
    for (AttentionPattern::Segment& segment : pattern.segments)
      segment.queries = {segment.queries.begin * pattern.heads,
                         segment.queries.size * pattern.heads};
    pattern.heads = 1;
    pattern.has_fixed_keys = true;
  }
  attention_ = kernels_->prepare_attention(pattern);
}

at::Tensor T5CrossAttention::attend(std::size_t layer, const at::Tensor& queries, Buffer& first,
                                    Buffer& second) {
  if (weights_->is_folded) {
    attend_folded(weights_->decoder.layers[layer].cross_attention, queries, first, second);
    return queries;
  }
  const auto parts = keys_and_values(layer, first).chunk(2, 1);
  at::Tensor out = second.block(queries.size(0), queries.size(1), queries.options());
  attention_->apply(queries, parts[0], parts[1], out);
  return out;
}

at::Tensor T5CrossAttention::keys_and_values(std::size_t layer, Buffer& buffer) {
  if (!kept_.empty() && kept_[layer].defined()) return kept_[layer];
  const Matrix& weights = weights_->decoder.layers[layer].cross_attention.keys_values;
  at::Tensor both = kept_.empty()
                        ? buffer.block(encoded_.size(0), weights.outputs, encoded_.options())
                        : at::empty({encoded_.size(0), weights.outputs}, encoded_.options());
  kernels_->linear(encoded_, weights, both);
  if (!kept_.empty()) kept_[layer] = both;
  return both;
}

void T5CrossAttention::attend_folded(const T5Weights::CrossAttention& weights,
                                     const at::Tensor& heads, Buffer& first, Buffer& second) {
  const T5Config& config = weights_->config;
  // Both [rows * heads, d_model]: each head of each row attends to the encoder's output itself.
  const at::Tensor folded =
      first.block(heads.size(0) * config.heads, config.d_model, heads.options());
  const at::Tensor mixed = second.block(folded.size(0), config.d_model, heads.options());
  const auto narrow = heads.split(config.d_kv, 1);
  const auto wide = [&](const at::Tensor& all, std::int64_t head) {
    return all.slice(0, head, std::nullopt, config.heads);
  };
  for (std::int64_t head = 0; head < config.heads; ++head) {
    kernels_->linear(narrow[head], weights.transposed_keys[head], wide(folded, head));
  }
  attention_->apply(folded, encoded_, encoded_, mixed);
  for (std::int64_t head = 0; head < config.heads; ++head) {
    kernels_->linear(wide(mixed, head), weights.values[head], narrow[head]);
  }
}

}  // namespace kgprobe
