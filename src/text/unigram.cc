#include "text/unigram.h"

#include <algorithm>
#include <limits>

#include "base/strings.h"

namespace kgprobe {
namespace {

// FNV-1a, which grows by a byte at a time.
constexpr std::uint32_t kEmptyHash = 2'166'136'261;
std::uint32_t hash_with(std::uint32_t hash, unsigned char byte) {
  return (hash ^ byte) * 16'777'619;
}

}  // namespace

void Unigram::add_piece(std::string_view text, TokenId id, double score) {
  pieces_[text] = {.id = id, .score = score};
  longest_ = std::max(longest_, text.size());
  std::uint32_t hash = kEmptyHash;
  for (const char byte : text) {
    hash = hash_with(hash, byte);
    may_start_piece_[hash % kFilterBits] = true;
  }
  may_be_piece_[hash % kFilterBits] = true;
  lowest_score_ = std::min(lowest_score_, score);
}

void Unigram::encode(std::string_view word, TokenIds& ids) const {
  constexpr double kUnknownPenalty = 10;
  struct Cut {
    double score = -std::numeric_limits<double>::infinity();
    std::size_t start = 0;
    TokenId id = 0;
  };
  std::vector<Cut> best_to(word.size() + 1);
  best_to[0].score = 0;
  for (std::size_t start = 0, character_end = 0; start < word.size(); start = character_end) {
    next_character(word, character_end);
    const auto offer = [&](std::size_t end, const Piece& piece) {
      const double score = best_to[start].score + piece.score;
      if (score > best_to[end].score)
        best_to[end] = {.score = score, .start = start, .id = piece.id};
    };
    offer(character_end, {.id = unknown_id_, .score = lowest_score_ - kUnknownPenalty});
    std::uint32_t hash = kEmptyHash;
    for (std::size_t end = start + 1; end <= std::min(word.size(), start + longest_); ++end) {
      hash = hash_with(hash, word[end - 1]);
      if (!may_start_piece_[hash % kFilterBits]) break;
      if (end < character_end || !may_be_piece_[hash % kFilterBits]) continue;
      const auto piece = pieces_.find(word.substr(start, end - start));
      if (piece != pieces_.end()) offer(end, piece->second);
    }
  }
  TokenIds backwards;
  for (std::size_t end = word.size(); end > 0; end = best_to[end].start) {
    const TokenId id = best_to[end].id;
    if (id != unknown_id_ || backwards.empty() || backwards.back() != id) backwards.push_back(id);
  }
  ids.insert(ids.end(), backwards.rbegin(), backwards.rend());
}

}  // namespace kgprobe
