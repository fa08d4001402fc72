#include "model/t5/config.h"

#include <fmt/format.h>

#include <map>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

class ConfigReader {
 public:
  ConfigReader(const Json& json, const Path& file) : json_(&json), file_(&file) {}

  [[noreturn]] void reject(std::string_view key) const {
    throw InputError(fmt::format("{}: `{}` is {}, which kgprobe cannot use; mend the config",
                                 file_->string(), key, member(*json_, key).dump()));
  }

  std::int32_t integer(std::string_view key, std::int64_t fallback, std::size_t least = 1) const {
    constexpr std::size_t kMost = 1 << 24;
    const Json& given = member(*json_, key);
    const auto value = given.is_null() ? fallback : as_count(given);
    if (!value || *value < least || *value > kMost) reject(key);
    return static_cast<std::int32_t>(*value);
  }

  template <typename T>
  T value(std::string_view key, T fallback) const {
    try {
      return member(*json_, key).is_null() ? fallback : member(*json_, key).get<T>();
    } catch (const Json::exception&) {
      reject(key);
    }
  }

 private:
  const Json* json_;
  const Path* file_;
};

void read_feed_forward(const ConfigReader& reader, T5Config& config) {
  static const std::map<std::string, Activation> kActivations = {
      {"relu", Activation::kRelu},         {"gelu", Activation::kGelu},
      {"gelu_new", Activation::kGeluTanh}, {"gelu_pytorch_tanh", Activation::kGeluTanh},
      {"silu", Activation::kSilu},         {"swish", Activation::kSilu}};
  const auto kind = reader.value<std::string>("feed_forward_proj", "relu");
  config.is_gated = reader.value("is_gated_act", kind.starts_with("gated-"));
  // For historical reasons "gated-gelu" means the tanh form, and plain "gelu" the exact one.
  const std::string implied = kind == "gated-gelu" ? "gelu_new" : kind.substr(kind.find('-') + 1);
  const std::string name = reader.value("dense_act_fn", implied);
  const auto activation = kActivations.find(name);
  if (activation == kActivations.end()) {
    reader.reject(name == implied ? "feed_forward_proj" : "dense_act_fn");
  }
  config.activation = activation->second;
}

}  // namespace

T5Config parse_t5_config(const Json& json, const Path& file) {
  const ConfigReader reader(json, file);
  T5Config config;
  config.vocab_size = reader.integer("vocab_size", 32128);
  config.d_model = reader.integer("d_model", 512);
  config.d_kv = reader.integer("d_kv", 64);
  config.d_ff = reader.integer("d_ff", 2048);
  config.heads = reader.integer("num_heads", 8);
  config.encoder_layers = reader.integer("num_layers", 6);
  config.decoder_layers = reader.integer("num_decoder_layers", config.encoder_layers);
  config.position_buckets = reader.integer("relative_attention_num_buckets", 32, 4);
  config.max_distance =
      reader.integer("relative_attention_max_distance", 128, (config.position_buckets / 2) + 1);
  config.trained_length = reader.integer("n_positions", 512);
  config.norm_epsilon = reader.value("layer_norm_epsilon", 1e-6F);
  config.start_id =
      reader.integer("decoder_start_token_id", reader.integer("pad_token_id", 0, 0), 0);
  config.eos_id = reader.integer("eos_token_id", 1, 0);
  // transformers 5 calls every T5 tied, and says apart whether its output is scaled.
  config.may_tie_head = reader.value("tie_word_embeddings", true);
  config.scales_output = reader.value("scale_decoder_outputs", config.may_tie_head);
  read_feed_forward(reader, config);
  return config;
}

}  // namespace kgprobe
