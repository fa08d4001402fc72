#include "model/t5/weights.h"

#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kgprobe {
namespace {

// Near distances have a bucket each; far ones share buckets of logarithmic width. The arithmetic is
// transformers', in float32, so that distances on a bucket's edge fall on the same side.
std::int64_t position_bucket(std::int64_t key_less_query, bool both_ways, const T5Config& config) {
  const std::int64_t buckets = both_ways ? config.position_buckets / 2 : config.position_buckets;
  const std::int64_t first = both_ways && key_less_query > 0 ? buckets : 0;
  const std::int64_t distance =
      both_ways ? std::abs(key_less_query) : std::max<std::int64_t>(-key_less_query, 0);
  const std::int64_t exact = buckets / 2;
  if (distance < exact) return first + distance;
  const auto range = static_cast<float>(
      std::log(static_cast<double>(config.max_distance) / static_cast<double>(exact)));
  const float step = std::log(static_cast<float>(distance) / static_cast<float>(exact)) / range *
                     static_cast<float>(buckets - exact);
  return first + std::min(exact + static_cast<std::int64_t>(step), buckets - 1);
}

class T5Loader : private WeightLoader {
 public:
  T5Loader(const T5Config& config, const WeightLoader& loader)
      : WeightLoader(loader), config_(config), inner_(config.heads * config.d_kv) {}

  T5Weights load() const {
    const at::Tensor encoder_table = token_table("encoder");
    const at::Tensor decoder_table = token_table("decoder");
    const bool is_tied = config_.may_tie_head && !has("lm_head");
    T5Weights weights{
        .config = config_,
        .encoder = stack("encoder", config_.encoder_layers),
        .decoder =
            T5Loader(config_, with_sensitivity(true)).stack("decoder", config_.decoder_layers),
        .head = pack(is_tied ? decoder_table : view("lm_head", decoder_table.sizes())),
        .is_folded = !prefers_large_operations()};
    weights.decoder.embedding =
        is_tied ? tied_embedding(decoder_table, weights.head) : embedding(decoder_table);
    const bool is_shared = table_name("encoder") == table_name("decoder");
    weights.encoder.embedding = is_shared ? weights.decoder.embedding : embedding(encoder_table);
    if (config_.scales_output) weights.decoder.final_norm.div_(std::sqrt(config_.d_model));
    return weights;
  }

 private:
  at::Tensor norm(const std::string& name) const { return gain(name, config_.d_model); }

  // Of tied tensors, a writer may have kept any one.
  std::string table_name(const std::string& stack_name) const {
    const std::vector<std::string> names = {stack_name + ".embed_tokens", "shared",
                                            "encoder.embed_tokens", "decoder.embed_tokens"};
    const auto stored =
        std::ranges::find_if(names, [&](const std::string& name) { return has(name); });
    return stored == names.end() ? "shared" : *stored;
  }

  at::Tensor token_table(const std::string& stack_name) const {
    return view(table_name(stack_name), {config_.vocab_size, config_.d_model});
  }

  at::Tensor position_bias(const std::string& stack_name) const {
    std::vector<std::int64_t> buckets;
    for (std::int64_t offset = -config_.max_distance; offset <= config_.max_distance; ++offset) {
      buckets.push_back(position_bucket(offset, stack_name == "encoder", config_));
    }
    const at::Tensor table =
        view(stack_name + ".block.0.layer.0.SelfAttention.relative_attention_bias",
             {config_.position_buckets, config_.heads});
    return keep(table.to(at::kFloat).index_select(0, at::tensor(buckets)).t().contiguous());
  }

  T5Weights::SelfAttention self_attention(const std::string& layer) const {
    const std::string name = layer + ".SelfAttention.";
    return {
        .norm = norm(layer + ".layer_norm"),
        .queries_keys_values = fuse(
            {{name + "q", inner_}, {name + "k", inner_}, {name + "v", inner_}}, config_.d_model),
        .output = pack(view(name + "o", {config_.d_model, inner_}))};
  }

  T5Weights::CrossAttention cross_attention(const std::string& layer) const {
    const std::string name = layer + ".EncDecAttention.";
    const auto projection = [&](const char* part) {
      return view(name + part, {inner_, config_.d_model});
    };
    T5Weights::CrossAttention weights;
    weights.norm = norm(layer + ".layer_norm");
    weights.queries = pack(projection("q"));
    weights.output = pack(view(name + "o", {config_.d_model, inner_}));
    if (prefers_large_operations()) {
      weights.keys_values = fuse({{name + "k", inner_}, {name + "v", inner_}}, config_.d_model);
      return weights;
    }
    const WeightLoader plain = with_sensitivity(false);  // Care would double the time of these.
    for (const at::Tensor& one_head : projection("k").split(config_.d_kv)) {
      weights.transposed_keys.push_back(plain.pack(one_head.t()));
    }
    for (const at::Tensor& one_head : projection("v").split(config_.d_kv))
      weights.values.push_back(plain.pack(one_head));
    return weights;
  }

  FeedForwardWeights feed_forward(const std::string& layer) const {
    const std::string name = layer + ".DenseReluDense.";
    const std::int64_t hidden = config_.d_ff;
    std::vector<Linear> inputs = {{name + (config_.is_gated ? "wi_0" : "wi"), hidden}};
    if (config_.is_gated) inputs.emplace_back(name + "wi_1", hidden);
    return {.in = fuse(inputs, config_.d_model, /*has_bias=*/false, config_.is_gated),
            .out = pack(view(name + "wo", {config_.d_model, hidden})),
            .activation = config_.activation};
  }

  T5Weights::Stack stack(const std::string& name, std::int64_t layers) const {
    const bool is_decoder = name == "decoder";
    T5Weights::Stack weights;
    weights.position_bias = position_bias(name);
    for (std::int64_t block = 0; block < layers; ++block) {
      const auto part = [&](int index) {
        return fmt::format("{}.block.{}.layer.{}", name, block, index);
      };
      const std::string last = part(is_decoder ? 2 : 1);
      weights.layers.push_back({.self_attention = self_attention(part(0)),
                                .feed_forward_norm = norm(last + ".layer_norm"),
                                .feed_forward = feed_forward(last)});
      if (is_decoder) weights.layers.back().cross_attention = cross_attention(part(1));
    }
    weights.final_norm = norm(name + ".final_layer_norm");
    return weights;
  }

  T5Config config_;
  std::int64_t inner_;  // All heads side by side.
};

}  // namespace

T5Weights load_weights(const T5Config& config, const WeightLoader& loader) {
  return T5Loader(config, loader).load();
}

}  // namespace kgprobe
