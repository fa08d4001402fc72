#include "kgprobe/base/json_line.h"

#include <simdjson.h>

#include <algorithm>

namespace kgprobe {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

Json convert(element value);

Json convert_object(simdjson::dom::object members, std::span<const std::string> ignored) {
  Json converted = Json::object();
  auto& object = converted.get_ref<Json::object_t&>();
  object.reserve(members.size());
  for (const simdjson::dom::key_value_pair member : members) {
    if (std::ranges::count(ignored, member.key) == 0) {
      object[std::string(member.key)] = convert(member.value);
    }
  }
  return converted;
}

Json convert(element value) {
  switch (value.type()) {
    case element_type::OBJECT:
      return convert_object(value.get_object().value_unsafe(), {});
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

}  // namespace

Json parse_json_line(std::string_view line, std::span<const std::string> ignored_keys) {
  thread_local simdjson::dom::parser parser;
  element root;
  // The slower parser words the errors, and also takes integers beyond 64 bits.
  if (parser.parse(line.data(), line.size()).get(root) != simdjson::SUCCESS || !root.is_object()) {
    return Json::parse(line);
  }
  return convert_object(root.get_object().value_unsafe(), ignored_keys);
}

}  // namespace kgprobe
