#pragma once

#include <string>
#include <vector>

#include "kgprobe/base/json.h"
#include "kgprobe/model/sampler.h"

namespace kgprobe {

struct ListedToken {
  std::string text;
  double logprob = 0;
};

struct ChatChoice {
  Reply reply{};             ///< Without a thought that the server gave apart.
  bool has_thought = false;  ///< Shown or hidden.
  std::string first_token{};
  std::vector<ListedToken> likeliest{};  ///< For the first token, from the likeliest down.

  /// The probability of all the tokens that are not in that list.
  double unlisted_mass() const;
};

/// A reply from /chat/completions.
struct ChatCompletion {
  std::vector<ChatChoice> choices{};  ///< At least one, in the order of their indices.
  std::size_t prompt_tokens = 0;      ///< 0 if the server does not say.
  std::string model{};
  bool is_from_ollama = false;
};

/// Throws NetworkError if it is not one.
ChatCompletion read_chat_completion(const Json& body);

}  // namespace kgprobe
