#pragma once

#include <limits>
#include <stdexcept>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// An id in a tokenizer.json. Throws std::invalid_argument for any other value.
template <typename AnyJson>
TokenId token_id_of(const AnyJson& value) {
  if (!value.is_number_unsigned() ||
      value.template get<std::uint64_t>() > std::numeric_limits<TokenId>::max()) {
    throw std::invalid_argument("it has the token id " + value.dump());
  }
  return value.template get<TokenId>();
}

}  // namespace kgprobe
