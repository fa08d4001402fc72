#pragma once

#include <string>
#include <vector>

#include "engine/setting_table.h"

// Reads a value from a config or a flag. These throw InputError, saying what is wrong but not
// where.
namespace kgprobe::bind {

using Texts = std::vector<std::string>;

/// A single value counts as a list of one.
std::vector<GivenValue> items_of(const GivenValue& given);
Texts texts_of(const GivenValue& given);
Texts comma_separated(const GivenValue& given);
/// A map's entries. On the command line, a map comes as text.
std::vector<YamlValue> entries_of(const GivenValue& given, std::string_view example);
std::uint64_t whole_number(const GivenValue& given, std::uint64_t least, std::uint64_t most);
/// The value as one text.
std::string text_of(const GivenValue& given);
/// Its place among `words`, in any case.
std::size_t word_index(const std::string& word, const Texts& words);
bool truth_of(const GivenValue& given);

/// Tells a name, such as a data set's or a model's, from a path. A file of that name comes first.
using IsName = bool (*)(std::string_view);
std::string resolved(const GivenValue& given, IsName is_name);

}  // namespace kgprobe::bind
