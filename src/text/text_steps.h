#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kgprobe/base/json.h"

// The steps of a tokenizer.json that come before its model. Reading one that is not supported
// throws std::invalid_argument, which names it.
namespace kgprobe {

using Normaliser = std::function<std::string(std::string text)>;
Normaliser read_normaliser(const Json& description);

using Words = std::vector<std::string>;
/// Splits or rewrites each word. `opens_text` says that the first is at the very start of the text.
using PreTokenizer = std::function<Words(Words words, bool opens_text)>;
PreTokenizer read_pre_tokenizer(const Json& description);

/// The bytes that a piece of a byte-level vocabulary stands for.
std::string bytes_of_piece(std::string_view piece);

/// The steps of a stage that may be null, one step, or a Sequence with its steps under `list_name`.
Json steps_of(const Json& stage, std::string_view list_name);

}  // namespace kgprobe
