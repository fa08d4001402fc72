#pragma once

#include <string>
#include <unordered_map>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// BERT's tokenizer, from a tokenizer.json. It reads no control token in the text.
class WordPiece {
 public:
  /// Throws InputError for any other kind of tokenizer.
  explicit WordPiece(const Path& file);

  /// Runs of at most `size` tokens, counting the [CLS] and [SEP] around each.
  std::vector<TokenIds> encode_in_chunks(std::string_view text, std::size_t size) const;

 private:
  std::vector<std::string> words_of(std::string_view text) const;
  void append_pieces(const std::string& word, TokenIds& ids) const;

  std::unordered_map<std::string, TokenId> pieces_;
  std::string continuation_;
  std::size_t longest_word_ = 0;
  TokenId unknown_id_ = 0;
  TokenId first_id_ = 0;
  TokenId last_id_ = 0;
  bool lowers_ = true;
  bool strips_accents_ = true;
  bool splits_chinese_ = true;
};

}  // namespace kgprobe
