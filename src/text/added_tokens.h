#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/json.h"
#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// A token that is found in the text as it is spelt, before the tokenizer's model sees the rest.
struct AddedToken {
  std::string text;
  TokenId id = 0;
  bool is_control = false;
  bool is_normalised = false;  ///< It is looked for after normalisation, not before.
  bool strips_left = false;
  bool strips_right = false;
};

/// From a tokenizer.json. Throws std::invalid_argument for a kind that is not supported.
std::vector<AddedToken> read_added_tokens(const Json& tokenizer);

class AddedTokenFinder {
 public:
  void add(const AddedToken& token);

  struct Part {
    std::string_view text;
    std::optional<TokenId> id{};
  };

  /// Splits the text at the leftmost, longest tokens. No part without an id is empty.
  std::vector<Part> partition(std::string_view text, bool finds_controls) const;

 private:
  std::array<std::vector<AddedToken>, 256> by_first_byte_;  ///< The longest first.
};

}  // namespace kgprobe
