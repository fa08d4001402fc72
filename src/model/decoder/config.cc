#include "model/decoder/config.h"

#include <cmath>

#include "base/limits.h"

namespace kgprobe {
namespace {

// For keys whose null means "none", and whose absence means a default.
bool is_null(const ConfigReader& reader, const char* key) {
  return reader.json().contains(key) && !reader.has(key);
}

std::vector<std::int64_t> read_windows(const ConfigReader& reader, const std::string& family) {
  const bool is_qwen = family.starts_with("qwen");
  const bool slides = family != "llama" && !is_null(reader, "sliding_window") &&
                      (!is_qwen || reader.value("use_sliding_window", false));
  const std::size_t layers = reader.integer("num_hidden_layers", 0, 1, kMaxLayers);
  std::vector<std::int64_t> windows(layers, slides ? reader.integer("sliding_window", 4096) : 0);
  const auto types = reader.value("layer_types", std::vector<std::string>());
  if (!types.empty() && types.size() != windows.size()) reader.reject("layer_types");
  for (std::int64_t layer = 0; layer < std::ssize(windows); ++layer) {
    bool is_full = is_qwen ? layer < reader.integer("max_window_layers", 28, 0)
                           : family == "gemma2" && layer % 2 == 1;
    if (!types.empty()) {
      is_full = types[layer] == "full_attention";
      if (!is_full && types[layer] != "sliding_attention") reader.reject("layer_types");
    }
    if (is_full) windows[layer] = 0;
  }
  return windows;
}

void read_gemma(const ConfigReader& reader, DecoderConfig& config) {
  const auto cap = [&](const char* key, double fallback) {
    return is_null(reader, key) ? 0 : static_cast<float>(reader.positive(key, fallback));
  };
  if (reader.value("use_bidirectional_attention", false))
    reader.reject("use_bidirectional_attention");
  config.score_scale =
      static_cast<float>(1 / std::sqrt(reader.positive("query_pre_attn_scalar", 256)));
  config.score_cap = cap("attn_logit_softcapping", 50);
  config.logit_cap = cap("final_logit_softcapping", 30);
}

}  // namespace

bool is_decoder_type(const Json& model_type) {
  return model_type == "llama" || model_type == "mistral" || model_type == "qwen2" ||
         model_type == "qwen3" || model_type == "gemma2";
}

DecoderConfig parse_decoder_config(const ConfigReader& reader) {
  const auto family = reader.value<std::string>("model_type", "");
  DecoderConfig config;
  config.is_gemma = family == "gemma2";
  config.has_head_norms = family == "qwen3";
  config.vocab_size = reader.integer("vocab_size", 0);
  config.width = reader.integer("hidden_size", 0);
  config.feed_forward_width = reader.integer("intermediate_size", 0);
  config.heads = reader.integer("num_attention_heads", 0);
  config.key_heads = reader.integer("num_key_value_heads", config.heads);
  if (config.heads % config.key_heads != 0) reader.reject("num_key_value_heads");
  const std::int64_t usual_head_width = family == "qwen3" ? 128 : config.width / config.heads;
  config.head_width =
      reader.integer("head_dim", config.is_gemma ? 256 : usual_head_width, 1, kMaxPerHead);
  if (config.head_width % 2 != 0) reader.reject("head_dim");

  config.windows = read_windows(reader, family);
  config.trained_length = reader.integer("max_position_embeddings", 2048);
  config.rope = read_rope(reader, config.head_width, config.trained_length);
  config.norm_epsilon = reader.value("rms_norm_eps", 1e-6F);
  config.score_scale = static_cast<float>(1 / std::sqrt(config.head_width));
  config.activation = config.is_gemma ? reader.activation("hidden_activation", "gelu_pytorch_tanh")
                                      : reader.activation("hidden_act", "silu");
  config.may_tie_head = reader.value("tie_word_embeddings", config.is_gemma);
  config.has_output_bias =
      family != "mistral" && family != "qwen2" && reader.value("attention_bias", false);
  config.has_projection_bias = family == "qwen2" || config.has_output_bias;
  config.has_feed_forward_bias = family == "llama" && reader.value("mlp_bias", false);
  if (config.is_gemma) read_gemma(reader, config);
  return config;
}

double DecoderConfig::parameter_count() const {
  const double layer =
      width * ((2.0 * (heads + key_heads) * head_width) + (3.0 * feed_forward_width));
  return (std::ssize(windows) * layer) + ((may_tie_head ? 1.0 : 2.0) * vocab_size * width);
}

}  // namespace kgprobe
