#pragma once

#include "dataset/record.h"

// One context's responses, from its entries in `samples` and `status`, as the page's script takes
// them. SampledResults must have accepted the record.
namespace kgprobe {

/// [name, count, is right, is a mode], for each option and each other ending.
Json bars_of(const Record& record, const Json& entry, const Json& status);
/// [text, reading, times], the commonest first.
Json distinct_responses(const Record& record, const Json& entry);

}  // namespace kgprobe
