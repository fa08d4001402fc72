#include "text/added_tokens.h"

#include <algorithm>
#include <stdexcept>

#include "base/strings.h"
#include "text/tokenizer_file.h"

namespace kgprobe {

std::vector<AddedToken> read_added_tokens(const Json& tokenizer) {
  std::vector<AddedToken> tokens;
  for (const Json& token : member(tokenizer, "added_tokens")) {
    if (token.value("single_word", false))
      throw std::invalid_argument("it has a single_word added token");
    tokens.push_back({.text = token.at("content"),
                      .id = token_id_of(token.at("id")),
                      .is_control = token.value("special", false),
                      .is_normalised = token.value("normalized", false),
                      .strips_left = token.value("lstrip", false),
                      .strips_right = token.value("rstrip", false)});
  }
  return tokens;
}

void AddedTokenFinder::add(const AddedToken& token) {
  if (token.text.empty()) return;
  auto& tokens = by_first_byte_[static_cast<unsigned char>(token.text.front())];
  const auto length = [](const AddedToken& one) { return one.text.size(); };
  tokens.insert(std::ranges::upper_bound(tokens, length(token), std::greater(), length), token);
}

std::vector<AddedTokenFinder::Part> AddedTokenFinder::partition(std::string_view text,
                                                                bool finds_controls) const {
  std::vector<Part> parts;
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size(); at = std::max(at + 1, done)) {
    const auto& tokens = by_first_byte_[static_cast<unsigned char>(text[at])];
    if (tokens.empty()) continue;
    const auto token = std::ranges::find_if(tokens, [&](const AddedToken& one) {
      return (finds_controls || !one.is_control) && text.substr(at).starts_with(one.text);
    });
    if (token == tokens.end()) continue;
    std::string_view before = text.substr(done, at - done);
    if (token->strips_left) before = trim_white_space(before, Ends::kEnd);
    if (!before.empty()) parts.push_back({.text = before});
    parts.push_back({.text = token->text, .id = token->id});
    done = at + token->text.size();
    if (token->strips_right)
      done = text.size() - trim_white_space(text.substr(done), Ends::kStart).size();
  }
  if (done < text.size()) parts.push_back({.text = text.substr(done)});
  return parts;
}

}  // namespace kgprobe
