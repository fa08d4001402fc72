#include "base/json_line.h"

#include <simdjson.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/limits.h"

namespace kgprobe {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

Json convert(element value);

Json convert_object(simdjson::dom::object members) {
  Json converted = Json::object();
  auto& object = converted.get_ref<Json::object_t&>();
  object.reserve(members.size());
  constexpr std::size_t kFewKeys = 64;
  if (members.size() <= kFewKeys) {
    for (const auto [key, value] : members) object[std::string(key)] = convert(value);
    return converted;
  }
  // The object's own search is linear, and PubMedQA is one object with a key for each question.
  std::unordered_map<std::string_view, std::size_t> places;
  for (const auto [key, value] : members) {
    const auto place = places.try_emplace(key, object.size());
    if (place.second) object.emplace_back(key, nullptr);
    object.data()[place.first->second].second =
        convert(value);  // NOLINT(readability-simplify-subscript-expr): its [] takes a key.
  }
  return converted;
}

Json convert(element value) {
  switch (value.type()) {
    case element_type::OBJECT:
      return convert_object(value.get_object().value_unsafe());
    case element_type::ARRAY: {
      const simdjson::dom::array items = value.get_array().value_unsafe();
      Json::array_t converted;
      converted.reserve(items.size());
      for (const element item : items) converted.push_back(convert(item));
      return converted;
    }
    case element_type::STRING:
      return value.get_string().value_unsafe();
    case element_type::DOUBLE:
      return value.get_double().value_unsafe();
    case element_type::INT64:
    case element_type::UINT64:
      if (value.is_uint64()) return value.get_uint64().value_unsafe();
      return value.get_int64().value_unsafe();
    case element_type::BOOL:
      return value.get_bool().value_unsafe();
    default:
      return nullptr;
  }
}

Json parse_whole(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  return convert(parser.parse(text.data(), text.size()));
}

Json parse_in_part(std::string_view line, const UnparsedKeys& unparsed) {
  constexpr std::size_t kUsualKeys = 32;
  thread_local simdjson::ondemand::parser parser;
  // Kept, since a fresh buffer for each long line is slow.
  thread_local std::string padded;
  padded.assign(line).append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::ondemand::document document = parser.iterate(padded.data(), line.size(), padded.size());
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(kUsualKeys);
  for (auto field : document.get_object()) {
    const std::string key(field.unescaped_key().value());
    const std::string_view text = field.value().raw_json();
    if (std::ranges::count(unparsed.dropped, key) > 0) continue;
    object[key] = std::ranges::count(unparsed.as_text, key) > 0 ? Json(text) : parse_whole(text);
  }
  if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  return object;
}

}  // namespace

void JsonNesting::pass(char character) {
  if (std::exchange(is_escaped, false)) return;
  if (character == '"') {
    is_in_string = !is_in_string;
  } else if (is_in_string) {
    is_escaped = character == '\\';
  } else if (character == '{' || character == '[') {
    ++depth;
  } else if ((character == '}' || character == ']') && depth > 0) {
    --depth;
  }
}

std::string_view checked_for_depth(std::string_view json) {
  std::size_t values = 0;
  for (JsonNesting nesting; const char character : json) {
    nesting.pass(character);
    if (nesting.depth > kMaxJsonDepth)
      throw JsonLimitError("it is nested over " + std::to_string(kMaxJsonDepth) + " levels deep");
    const bool starts_value = character == ',' || character == '[' || character == '{';
    if (starts_value && !nesting.is_in_string && ++values > kMaxJsonValues)
      throw JsonLimitError("it has over " + std::to_string(kMaxJsonValues) + " values");
  }
  return json;
}

Json parse_json_line(std::string_view line, const UnparsedKeys& unparsed) {
  try {
    // The parsers' buffers take over ten times the text, so those of a long one are not kept.
    if (line.size() > kMaxJsonValues) {
      simdjson::dom::parser parser;
      const std::string_view checked = checked_for_depth(line);
      Json value = convert(parser.parse(checked.data(), checked.size()));
      for (const std::string& key :
           value.is_object() ? unparsed.dropped : std::vector<std::string>())
        value.erase(key);
      return value;
    }
    return unparsed.dropped.empty() && unparsed.as_text.empty() ? parse_whole(line)
                                                                : parse_in_part(line, unparsed);
  } catch (const simdjson::simdjson_error&) {
    // The slower parser words the errors, and also takes integers beyond 64 bits.
    return Json::parse(checked_for_depth(line));
  }
}

}  // namespace kgprobe
