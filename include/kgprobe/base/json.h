#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "kgprobe/base/files.h"

namespace kgprobe {

/// Keeps keys in the order written, so that a record reads in the order of its stages. Adding a key
/// to an object invalidates references to its other values.
using Json = nlohmann::ordered_json;

/// Throws InputError, naming the file, unless it holds a JSON object.
Json read_json_object(const Path& path);

/// The library's message without its error code and its copy of the input.
std::string describe(const Json::exception& error);

/// As text, on one line unless it has an `indent`. Parsed text is valid UTF-8, but a data set or a
/// model may be named after a file that is not; such bytes become U+FFFD.
std::string dumped(const Json& value, int indent = -1);

/// The value under `key`, or a null value if there is none or `object` is not an object.
const Json& member(const Json& object, std::string_view key);
/// The same for a list.
const Json& item_or_null(const Json& list, std::size_t index);

/// The value as an index or a count, if it is a whole number from 0 up. 2.0 counts as one, since
/// pandas writes a column of integers so when it has gaps.
std::optional<std::size_t> as_count(const Json& value);

template <typename T>
Json value_or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace kgprobe
