#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// Byte-pair encoding of one word, from the `model` of a tokenizer.json.
class Bpe {
 public:
  /// No text will give one of `control_ids`, other than the unknown token. Throws
  /// std::invalid_argument for options that are not supported.
  Bpe(const nlohmann::json& model, const std::set<TokenId>& control_ids);

  void encode(const std::string& word, TokenIds& ids) const;
  /// Without the control tokens.
  const std::unordered_map<std::string, TokenId>& vocabulary() const { return vocabulary_; }
  /// The token of each byte; empty without byte fallback.
  const TokenIds& byte_ids() const { return byte_ids_; }
  /// Nothing if every text can be spelt.
  std::optional<TokenId> unknown_id() const { return unknown_id_; }

 private:
  struct Merge {
    std::int32_t rank = 0;
    TokenId result = 0;
  };

  std::optional<TokenId> find(const std::string& piece) const;
  TokenIds spell(const std::string& word) const;

  std::unordered_map<std::string, TokenId> vocabulary_;
  std::unordered_map<std::uint64_t, Merge> merges_;  ///< By the pair of ids.
  TokenIds byte_ids_;
  std::optional<TokenId> unknown_id_;
  bool fuses_unknowns_;
  bool takes_whole_words_;
};

}  // namespace kgprobe
