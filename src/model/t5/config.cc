#include "model/t5/config.h"

#include "base/limits.h"

namespace kgprobe {

T5Config parse_t5_config(const ConfigReader& reader) {
  T5Config config;
  config.vocab_size = reader.integer("vocab_size", 32128);
  config.d_model = reader.integer("d_model", 512);
  config.d_kv = reader.integer("d_kv", 64);
  config.d_ff = reader.integer("d_ff", 2048);
  config.heads = reader.integer("num_heads", 8);
  config.encoder_layers = reader.integer("num_layers", 6);
  config.decoder_layers = reader.integer("num_decoder_layers", config.encoder_layers);
  config.position_buckets = reader.integer("relative_attention_num_buckets", 32, 4);
  config.max_distance = reader.integer("relative_attention_max_distance", 128,
                                       (config.position_buckets / 2) + 1, kMaxPerHead);
  config.trained_length = reader.integer("n_positions", 512);
  config.norm_epsilon = reader.value("layer_norm_epsilon", 1e-6F);
  config.start_id =
      reader.integer("decoder_start_token_id", reader.integer("pad_token_id", 0, 0), 0);
  if (config.start_id >= config.vocab_size) reader.reject("decoder_start_token_id");
  config.eos_id = reader.integer("eos_token_id", 1, 0);
  // transformers 5 calls every T5 tied, and says apart whether its output is scaled.
  config.may_tie_head = reader.value("tie_word_embeddings", true);
  config.scales_output = reader.value("scale_decoder_outputs", config.may_tie_head);

  const auto kind = reader.value<std::string>("feed_forward_proj", "relu");
  config.is_gated = reader.value("is_gated_act", kind.starts_with("gated-"));
  // For historical reasons "gated-gelu" means the tanh form, and plain "gelu" the exact one.
  config.activation = reader.activation(
      "dense_act_fn", kind == "gated-gelu" ? "gelu_new" : kind.substr(kind.find('-') + 1));
  return config;
}

double T5Config::parameter_count() const {
  const double attention = 4.0 * d_model * heads * d_kv;
  const double layer = attention + ((is_gated ? 3.0 : 2.0) * d_model * d_ff);
  return (encoder_layers * layer) + (decoder_layers * (layer + attention)) +
         ((scales_output ? 1.0 : 2.0) * vocab_size * d_model);
}

}  // namespace kgprobe
