#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/json.h"
#include "kgprobe/model/checkpoint.h"
#include "kgprobe/text/bpe_tokenizer.h"

namespace kgprobe {

/// What a checkpoint says about text.
struct Vocabulary {
  std::shared_ptr<const Tokenizer> tokenizer;
  const BpeTokenizer* decoder_tokenizer = nullptr;  ///< The same one, or null for T5.
  std::optional<TokenId> eos_id{};
  std::string chat_template{};  ///< Empty if there is none.
  Json special_tokens{};        ///< By their names in templates, such as bos_token.
  std::vector<Path> files{};    ///< All that this was read from.
};

Vocabulary read_t5_vocabulary(const Checkpoint& checkpoint, TokenId eos_id);
/// `config` is the model's config.json, or null.
Vocabulary read_decoder_vocabulary(const Checkpoint& checkpoint, const Json& config);

}  // namespace kgprobe
