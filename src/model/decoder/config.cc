#include "model/decoder/config.h"

#include <algorithm>
#include <cmath>

#include "base/limits.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxExperts = 4096;

void read_sizes(const ConfigReader& settings, DecoderConfig& config) {
  config.vocab_size = settings.integer("vocab_size", 0);
  config.width = settings.integer("width", 0);
  config.feed_forward_width = settings.integer(
      "feed_forward_width", settings.integer("feed_forward_ratio", 0, 0) * config.width);
  config.heads = settings.integer("heads", 0);
  config.key_heads = settings.integer("key_heads", config.heads);
  if (config.heads % config.key_heads != 0) settings.reject("key_heads");
  const char* const source = settings.has("head_width") ? "head_width" : "heads";
  config.head_width =
      settings.has("head_width") ? settings.integer("head_width", 0) : config.width / config.heads;
  if (config.head_width % 2 != 0 || config.head_width == 0 ||
      std::cmp_greater(config.head_width, kMaxPerHead))
    settings.reject(source);
}

ExpertsConfig read_experts(const ConfigReader& settings) {
  const std::int64_t count = settings.integer("experts", 0, 0, kMaxExperts);
  if (count == 0) return {};
  return {.count = count,
          .per_token = settings.integer("experts_per_token", 0, 1, count),
          .width = settings.integer("expert_width", 0),
          .normalises_shares = settings.value("normalises_shares", false)};
}

bool is_sliding_layer(const ConfigReader& settings, std::int64_t layer) {
  const Json& types = member(settings.json(), "layer_types");
  if (!types.empty()) {
    if (!types.is_array() || std::ssize(types) != settings.integer("layers", 0) ||
        (types[layer] != "full_attention" && types[layer] != "sliding_attention"))
      settings.reject("layer_types");
    return types[layer] == "sliding_attention";
  }
  if (settings.has("full_every")) return (layer + 1) % settings.integer("full_every", 0) != 0;
  return layer >= settings.integer("first_sliding_layer", 0, 0);
}

DecoderConfig::Layer read_layer(const ConfigReader& settings, const DecoderConfig& config,
                                std::int64_t index) {
  const bool slides = is_sliding_layer(settings, index);
  const bool has_window = slides && settings.has("window") && settings.value("uses_window", true);
  double divisor = 1;
  if (settings.value("scales_scores", true))
    divisor = std::sqrt(settings.positive("score_divisor_squared", 1.0 * config.head_width));
  if (settings.value("scales_scores_by_layer", false)) divisor *= index + 1.0;
  const auto dense = settings.value("dense_layers", std::vector<std::int64_t>());
  return {.window = has_window ? settings.integer("window", 0) : 0,
          .rope = slides ? config.ropes.size() - 1 : 0,
          .score_scale = static_cast<float>(1 / divisor),
          .has_experts = config.experts.count > 0 && std::ranges::count(dense, index) == 0 &&
                         (index + 1) % settings.integer("sparse_every", 1) == 0};
}

void read_positions(const ConfigReader& settings, DecoderConfig& config) {
  config.trained_length = settings.integer("trained_length", 0);
  if (config.family.has("positions")) {
    config.ropes = {Rope()};
    config.longest = config.trained_length;
    return;
  }
  config.ropes = {read_rope(settings, config.head_width, /*is_sliding=*/false)};
  if (settings.has("sliding_rope_theta"))
    config.ropes.push_back(read_rope(settings, config.head_width, /*is_sliding=*/true));
  for (const Rope& rope : config.ropes) {
    if (rope.longest)
      config.longest = config.trained_length = std::min(config.trained_length, *rope.longest);
  }
}

}  // namespace

DecoderConfig parse_decoder_config(const ConfigReader& reader) {
  DecoderConfig config{.family = Family(reader.value<std::string>("model_type", ""))};
  const ConfigReader settings = config.family.settings(reader);
  const auto is_on = [&](const char* name) { return settings.value(name, false); };
  const auto cap = [&](const char* name) {
    return settings.has(name) ? static_cast<float>(settings.positive(name, 0)) : 0;
  };
  read_sizes(settings, config);
  read_positions(settings, config);
  config.experts = read_experts(settings);
  for (const std::int64_t count = settings.integer("layers", 0, 1, kMaxLayers);
       std::ssize(config.layers) < count;)
    config.layers.push_back(read_layer(settings, config, std::ssize(config.layers)));
  config.storage = {.is_transposed = is_on("stores_transposed"),
                    .has_gains_less_one = is_on("stores_gains_less_one"),
                    .is_fused_by_head = is_on("fuses_by_head")};
  config.norm_epsilon = settings.value("norm_epsilon", 0.0F);
  config.score_cap = cap("score_cap");
  config.logit_cap = cap("logit_cap");
  config.activation = settings.activation("activation", "");
  config.may_tie_head = is_on("ties_head");
  config.has_projection_bias = is_on("projection_bias");
  config.has_output_bias = is_on("output_bias");
  config.has_feed_forward_bias = is_on("feed_forward_bias");
  config.has_layer_norms = is_on("has_layer_norms");
  config.normalises_heads_together = is_on("normalises_heads_together");
  config.has_parallel_residual = is_on("parallel_residual");
  config.scales_embedding = is_on("scales_embedding");
  return config;
}

double DecoderConfig::parameter_count() const {
  const double matrices = is_gated() ? 3 : 2;
  double rows = (may_tie_head ? 1.0 : 2.0) * vocab_size;
  if (family.has("positions")) rows += static_cast<double>(trained_length);
  for (const Layer& layer : layers) {
    rows += 2.0 * (heads + key_heads) * head_width;
    rows += layer.has_experts ? ((matrices * experts.width) + 1) * experts.count
                              : matrices * feed_forward_width;
  }
  return rows * width;
}

}  // namespace kgprobe
