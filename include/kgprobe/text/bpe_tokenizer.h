#pragma once

#include <memory>
#include <string>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// A decoder's tokenizer.json: byte-level BPE, or SentencePiece's BPE with byte fallback.
class BpeTokenizer final : public Tokenizer {
 public:
  /// Throws InputError, naming the part, for a pipeline that it cannot reproduce.
  explicit BpeTokenizer(const Path& file);

  TokenIds encode(std::string_view text) const override;
  std::string decode(const TokenIds& ids) const override;
  std::optional<TokenId> unknown_id() const override;

  /// Reads control tokens, as a chat template writes them. The user's text within it must have
  /// passed through `shield`.
  TokenIds encode_markup(std::string_view markup) const;
  /// Marks text so that `encode_markup` reads no control token in it.
  std::string shield(std::string_view text) const;

  /// What the tokenizer puts before a text: its BOS, or nothing.
  const TokenIds& opening_ids() const;
  bool is_control(TokenId id) const;

 private:
  struct Pipeline;

  TokenIds encode(std::string_view text, bool is_markup) const;

  std::shared_ptr<const Pipeline> pipeline_;
};

}  // namespace kgprobe
