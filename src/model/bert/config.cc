#include "model/bert/config.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "model/config_reader.h"

namespace kgprobe {
namespace {

ConfigReader reader_of(const Path& file, BertConfig& config) {
  return {read_json_object(config.files.emplace_back(file)), file};
}

bool pools_first_token(const ConfigReader& pooling) {
  auto mode = pooling.value<std::string>("pooling_mode", "");
  for (const auto& [key, value] : pooling.json().get_ref<const Json::object_t&>()) {
    if (key.starts_with("pooling_mode_") && value == true)
      mode += key.substr(key.find("mode_") + 5);
  }
  if (mode == "cls" || mode == "cls_token") return true;
  if (mode == "mean" || mode == "mean_tokens") return false;
  throw InputError(pooling.file().string() +
                   ": only mean and CLS pooling are supported; use another embedder");
}

}  // namespace

BertConfig read_bert_config(const Checkpoint& checkpoint) {
  BertConfig config;
  const ConfigReader reader = reader_of(checkpoint.require("config.json"), config);
  if (member(reader.json(), "model_type") != "bert" || checkpoint.find("2_Dense/config.json")) {
    throw InputError(fmt::format(
        "{} is not a plain BERT encoder; name one, such as sentence-transformers/all-MiniLM-L6-v2, "
        "or serve this one",
        checkpoint.name()));
  }
  if (reader.activation("hidden_act", "gelu") != Activation::kGelu) reader.reject("hidden_act");
  if (reader.value<std::string>("position_embedding_type", "absolute") != "absolute") {
    reader.reject("position_embedding_type");
  }
  config.vocab_size = reader.integer("vocab_size", 0);
  config.width = reader.integer("hidden_size", 0);
  config.feed_forward_width = reader.integer("intermediate_size", 0);
  config.heads = reader.integer("num_attention_heads", 0);
  if (config.width % config.heads != 0) reader.reject("num_attention_heads");
  config.layers = reader.integer("num_hidden_layers", 0);
  config.chunk_tokens = config.positions = reader.integer("max_position_embeddings", 512, 3);
  config.token_types = reader.integer("type_vocab_size", 2);
  config.norm_epsilon = reader.positive("layer_norm_eps", 1e-12);
  if (const auto file = checkpoint.find("sentence_bert_config.json")) {
    config.chunk_tokens = std::min<std::int64_t>(
        config.positions, reader_of(*file, config).integer("max_seq_length", config.positions, 3));
  }
  if (const auto file = checkpoint.find("1_Pooling/config.json")) {
    config.pools_first_token = pools_first_token(reader_of(*file, config));
  }
  return config;
}

}  // namespace kgprobe
