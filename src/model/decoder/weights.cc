#include "model/decoder/weights.h"

#include <fmt/format.h>

namespace kgprobe {
namespace {

at::Tensor load_norm(const DecoderConfig& config, const WeightLoader& loader,
                     const std::string& name) {
  const at::Tensor gain = loader.gain(name, config.width);
  return config.is_gemma ? gain.add(1) : gain;
}

DecoderWeights::Layer load_layer(const DecoderConfig& config, const WeightLoader& loader,
                                 std::size_t index) {
  const auto name = [&](std::string_view part) {
    return fmt::format("model.layers.{}.{}", index, part);
  };
  const auto norm = [&](std::string_view part) { return load_norm(config, loader, name(part)); };
  const std::int64_t queries = config.heads * config.head_width;
  const std::int64_t keys = config.key_heads * config.head_width;
  const std::int64_t hidden = config.feed_forward_width;
  DecoderWeights::Layer layer{
      .attention_norm = norm("input_layernorm"),
      .queries_keys_values = loader.fuse({{name("self_attn.q_proj"), queries},
                                          {name("self_attn.k_proj"), keys},
                                          {name("self_attn.v_proj"), keys}},
                                         config.width, config.has_projection_bias),
      .output =
          loader.fuse({{name("self_attn.o_proj"), config.width}}, queries, config.has_output_bias),
      .feed_forward_norm =
          norm(config.is_gemma ? "pre_feedforward_layernorm" : "post_attention_layernorm"),
      .feed_forward = {
          .in = loader.fuse({{name("mlp.gate_proj"), hidden}, {name("mlp.up_proj"), hidden}},
                            config.width, config.has_feed_forward_bias, /*is_gated=*/true),
          .out = loader.fuse({{name("mlp.down_proj"), config.width}}, hidden,
                             config.has_feed_forward_bias),
          .activation = config.activation}};
  if (config.has_head_norms) {
    layer.query_norm = loader.gain(name("self_attn.q_norm"), config.head_width);
    layer.key_norm = loader.gain(name("self_attn.k_norm"), config.head_width);
  }
  if (config.is_gemma) {
    layer.after_attention_norm = norm("post_attention_layernorm");
    layer.after_feed_forward_norm = norm("post_feedforward_layernorm");
  }
  return layer;
}

}  // namespace

DecoderWeights load_weights(const DecoderConfig& config, const WeightLoader& loader) {
  const WeightLoader sensitive = loader.with_delicacy(true);
  // Of tied tensors, a writer may have kept either.
  const auto stored = [&](const std::string& name, const std::string& twin) {
    return config.may_tie_head && !sensitive.has(name) && sensitive.has(twin) ? twin : name;
  };
  const std::string embedding = stored("model.embed_tokens", "lm_head");
  const std::string head = stored("lm_head", "model.embed_tokens");
  const at::Tensor table = sensitive.view(embedding, {config.vocab_size, config.width});
  DecoderWeights weights{.config = config,
                         .final_norm = load_norm(config, sensitive, "model.norm"),
                         .head = sensitive.pack(sensitive.view(head, table.sizes()))};
  weights.embedding = embedding == head ? sensitive.tied_embedding(table, weights.head)
                                        : sensitive.embedding(table);
  for (std::size_t index = 0; index < config.windows.size(); ++index) {
    weights.layers.push_back(load_layer(config, sensitive, index));
  }
  return weights;
}

}  // namespace kgprobe
