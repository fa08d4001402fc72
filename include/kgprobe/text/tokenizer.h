#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/files.h"

namespace kgprobe {

using TokenId = std::int32_t;
using TokenIds = std::vector<TokenId>;

class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  /// Adds no control token and reads none: "</s>" in the text is four ordinary characters.
  virtual TokenIds encode(std::string_view text) const = 0;
  /// Valid UTF-8, without the control tokens but a thought's markers. It may start with a space.
  virtual std::string decode(const TokenIds& ids) const = 0;
  /// The id of text that the vocabulary cannot spell, if that can happen.
  virtual std::optional<TokenId> unknown_id() const = 0;
};

/// T5's tokenizer, from a tokenizer.json or a SentencePiece model.
std::unique_ptr<Tokenizer> load_t5_tokenizer(const Path& file);

}  // namespace kgprobe
