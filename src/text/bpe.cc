#include "text/bpe.h"

#include <fmt/format.h>

#include <queue>
#include <stdexcept>

#include "base/strings.h"
#include "text/tokenizer_file.h"

namespace kgprobe {
namespace {

constexpr TokenId kMergedAway = -1;

std::uint64_t pair_key(TokenId left, TokenId right) {
  return (static_cast<std::uint64_t>(left) << 32U) | static_cast<std::uint32_t>(right);
}

bool is_set(const nlohmann::json& model, const char* key) {
  const nlohmann::json value = model.value(key, nlohmann::json());
  if (value.is_string()) return !value.get_ref<const std::string&>().empty();
  return !value.is_null() && value != false && value != 0;
}

// Older files write a merge as one string, with a space between its halves.
std::pair<std::string, std::string> halves_of(const nlohmann::json& merge) {
  if (!merge.is_string()) return {merge.at(0), merge.at(1)};
  const auto& text = merge.get_ref<const std::string&>();
  return {text.substr(0, text.find(' ')), text.substr(text.find(' ') + 1)};
}

}  // namespace

Bpe::Bpe(const nlohmann::json& model, const std::set<TokenId>& control_ids)
    : fuses_unknowns_(is_set(model, "fuse_unk")),
      takes_whole_words_(is_set(model, "ignore_merges")) {
  if (!model.contains("merges")) throw std::invalid_argument("its model is not BPE");
  for (const char* option : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"}) {
    if (is_set(model, option)) throw std::invalid_argument(fmt::format("it sets {}", option));
  }
  const nlohmann::json& pieces = model.at("vocab");
  for (const auto& [piece, given] : pieces.get_ref<const nlohmann::json::object_t&>()) {
    const TokenId id = token_id_of(given);
    if (!control_ids.contains(id)) vocabulary_.emplace(piece, id);
  }
  for (std::int32_t rank = 0; const nlohmann::json& merge : model.at("merges")) {
    const auto [first, second] = halves_of(merge);
    const auto left = find(first);
    const auto right = find(second);
    const auto result = find(first + second);
    if (left && right && result)
      merges_[pair_key(*left, *right)] = {.rank = rank, .result = *result};
    ++rank;
  }
  if (is_set(model, "unk_token")) unknown_id_ = pieces.at(model.at("unk_token").get<std::string>());
  for (int byte = 0; is_set(model, "byte_fallback") && byte < 256; ++byte) {
    byte_ids_.push_back(find(fmt::format("<0x{:02X}>", byte)).value_or(kMergedAway));
  }
}

std::optional<TokenId> Bpe::find(const std::string& piece) const {
  const auto found = vocabulary_.find(piece);
  if (found == vocabulary_.end()) return std::nullopt;
  return found->second;
}

TokenIds Bpe::spell(const std::string& word) const {
  TokenIds symbols;
  for (std::size_t start = 0, end = 0; start < word.size(); start = end) {
    next_character(word, end);
    const std::string character = word.substr(start, end - start);
    const auto has_id = [&](unsigned char byte) { return byte_ids_[byte] != kMergedAway; };
    if (const auto id = find(character)) {
      symbols.push_back(*id);
    } else if (!byte_ids_.empty() && std::ranges::all_of(character, has_id)) {
      for (const unsigned char byte : character) symbols.push_back(byte_ids_[byte]);
    } else if (unknown_id_ &&
               (!fuses_unknowns_ || symbols.empty() || symbols.back() != *unknown_id_)) {
      symbols.push_back(*unknown_id_);
    }
  }
  return symbols;
}

void Bpe::encode(const std::string& word, TokenIds& ids) const {
  if (const auto whole = takes_whole_words_ ? find(word) : std::nullopt) {
    ids.push_back(*whole);
    return;
  }

  // The symbols form a linked list, and a heap gives the best merge: the lowest rank, then the
  // leftmost. A SentencePiece model's "word" is a whole prompt, so rescanning would be too slow.
  TokenIds symbols = spell(word);
  const std::int64_t size = std::ssize(symbols);
  std::vector<std::int64_t> next(size);
  std::vector<std::int64_t> previous(size);
  using Candidate = std::pair<std::int32_t, std::int64_t>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto merge_at = [&](std::int64_t at) {
    if (at < 0 || next[at] == size) return merges_.end();
    return merges_.find(pair_key(symbols[at], symbols[next[at]]));
  };
  const auto consider = [&](std::int64_t at) {
    if (const auto merge = merge_at(at); merge != merges_.end())
      candidates.emplace(merge->second.rank, at);
  };
  for (std::int64_t at = 0; at < size; ++at) {
    next[at] = at + 1;
    previous[at] = at - 1;
    consider(at);
  }
  while (!candidates.empty()) {
    const auto [rank, at] = candidates.top();
    candidates.pop();
    const auto merge = merge_at(at);
    if (merge == merges_.end() || merge->second.rank != rank) continue;  // A neighbour has changed.
    symbols[at] = merge->second.result;
    symbols[next[at]] = kMergedAway;
    next[at] = next[next[at]];
    if (next[at] < size) previous[next[at]] = at;
    consider(previous[at]);
    consider(at);
  }
  for (std::int64_t at = 0; at < size; at = next[at]) ids.push_back(symbols[at]);
}

}  // namespace kgprobe
