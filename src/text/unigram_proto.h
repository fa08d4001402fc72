#pragma once

#include <string>

#include "kgprobe/base/json.h"

namespace kgprobe {

/// Turns a tokenizer.json of T5's kind into a serialised SentencePiece model. Recent transformers
/// save only the JSON, and SentencePiece reads only its own format.
///
/// Throws std::invalid_argument, naming the part, for a pipeline that would give other ids.
std::string unigram_model_proto(const Json& tokenizer);

}  // namespace kgprobe
