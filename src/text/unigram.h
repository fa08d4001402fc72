#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "kgprobe/base/json.h"
#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// The likeliest way to cut a word into pieces.
///
/// SentencePiece has its own, but sums in float32, and so breaks ties such as that in "----" by
/// rounding, where Hugging Face's tokenizers take the first.
class Unigram {
 public:
  explicit Unigram(TokenId unknown_id) : unknown_id_(unknown_id) {}

  /// The text must outlive this object.
  void add_piece(std::string_view text, TokenId id, double score);
  void encode(std::string_view word, TokenIds& ids) const;

 private:
  struct Piece {
    TokenId id = 0;
    double score = 0;
  };

  std::unordered_map<std::string_view, Piece> pieces_;
  /// By a text's hash. Most of a word's substrings are no piece, and these spare their look-ups.
  static constexpr std::size_t kFilterBits = 1 << 20;
  std::vector<bool> may_start_piece_ = std::vector<bool>(kFilterBits);
  std::vector<bool> may_be_piece_ = std::vector<bool>(kFilterBits);
  std::size_t longest_ = 0;
  double lowest_score_ = 0;
  TokenId unknown_id_;
};

/// Turns a tokenizer.json of T5's kind into a serialised SentencePiece model. Recent transformers
/// save only the JSON, and SentencePiece reads only its own format.
///
/// Throws std::invalid_argument, naming the part, for a pipeline that would give other ids.
std::string unigram_model_proto(const Json& tokenizer);

}  // namespace kgprobe
