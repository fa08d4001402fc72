#include "kgprobe/model/vocabulary.h"

namespace kgprobe {
namespace {

Path find_t5_tokenizer(const Checkpoint& checkpoint) {
  if (auto file = checkpoint.find("tokenizer.json")) return *file;
  // Without tokenizer.json, words added by fine-tuning would be split silently.
  if (const auto added = checkpoint.find("added_tokens.json")) {
    const Json tokens = read_json_object(*added);
    for (const auto& token : tokens.items()) {
      if (!token.key().starts_with("<extra_id_")) return checkpoint.require("tokenizer.json");
    }
  }
  if (auto file = checkpoint.find("spiece.model")) return *file;
  return checkpoint.require("tokenizer.json");
}

// One template, or a list of named ones.
std::string default_template(const Json& given) {
  if (given.is_string()) return given;
  for (const Json& named : given) {
    if (member(named, "name") == "default" && member(named, "template").is_string())
      return named.at("template");
  }
  return "";
}

std::optional<TokenId> find_eos(const Vocabulary& vocabulary, const Json& config) {
  if (const Json& text = member(vocabulary.special_tokens, "eos_token"); text.is_string()) {
    const TokenIds ids = vocabulary.decoder_tokenizer->encode_markup(text.get<std::string>());
    if (ids.size() == 1) return ids.front();
  }
  const Json& listed = member(config, "eos_token_id");
  const auto id = as_count(listed.is_array() && !listed.empty() ? listed.front() : listed);
  if (!id) return std::nullopt;
  return static_cast<TokenId>(*id);
}

}  // namespace

Vocabulary read_t5_vocabulary(const Checkpoint& checkpoint, TokenId eos_id) {
  const Path file = find_t5_tokenizer(checkpoint);
  return {.tokenizer = load_t5_tokenizer(file), .eos_id = eos_id, .files = {file}};
}

Vocabulary read_decoder_vocabulary(const Checkpoint& checkpoint, const Json& config) {
  const Path file = checkpoint.require("tokenizer.json");
  const auto tokenizer = std::make_shared<BpeTokenizer>(file);
  Vocabulary vocabulary{.tokenizer = tokenizer,
                        .decoder_tokenizer = tokenizer.get(),
                        .special_tokens = Json::object(),
                        .files = {file}};
  // A later file overrides an earlier one.
  for (const auto& found : {checkpoint.find("special_tokens_map.json"),
                            checkpoint.find("tokenizer_config.json", Absence::kMustBeConfirmed)}) {
    if (!found) continue;
    const Json settings = read_json_object(vocabulary.files.emplace_back(*found));
    for (const auto& [key, value] : settings.items()) {
      const Json& text = value.is_object() ? member(value, "content") : value;
      if (key.ends_with("_token") && text.is_string()) vocabulary.special_tokens[key] = text;
    }
    vocabulary.chat_template = default_template(member(settings, "chat_template"));
  }
  if (const auto own_file = checkpoint.find("chat_template.jinja")) {
    vocabulary.chat_template = MappedFile(vocabulary.files.emplace_back(*own_file)).bytes();
  }
  vocabulary.eos_id = find_eos(vocabulary, config);
  return vocabulary;
}

}  // namespace kgprobe
