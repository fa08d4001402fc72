#pragma once

#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "kgprobe/base/error.h"
#include "kgprobe/base/json.h"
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

/// Returns what `read` does. If that throws std::invalid_argument or meets unexpected JSON, the
/// file is refused as not being `kind`.
template <typename Read>
auto read_tokenizer_file(const Path& file, std::string_view kind, std::string_view remedy,
                         const Read& read) {
  std::string problem;
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    problem = error.what();
  } catch (const Json::exception& error) {
    problem = describe(error);
  }
  throw InputError(fmt::format("{} is not {} that kgprobe can reproduce ({}); {}", file.string(),
                               kind, problem, remedy));
}

}  // namespace kgprobe
