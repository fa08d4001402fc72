#pragma once

#include <map>
#include <string>
#include <vector>

#include "kgprobe/base/json.h"

// Python's behaviour, on JSON values. Whatever might differ from it throws TemplateError instead.
namespace kgprobe::jinja {

Json undefined();
bool is_undefined(const Json& value);
bool is_true(const Json& value);
std::string to_text(const Json& value);
std::int64_t to_integer(const Json& value);
/// A list's items, a map's keys or a string's characters.
Json to_list(const Json& value);

/// Arithmetic, comparisons, "~" and "in".
Json apply_operator(const std::string& name, const Json& left, const Json& right);
Json item_of(const Json& container, const Json& key);
/// Bounds may be null.
Json slice_of(const Json& sequence, const Json& start, const Json& stop, const Json& step);

struct Arguments {
  std::vector<Json> listed{};
  std::map<std::string, Json> named{};
};

Json apply_filter(const std::string& name, const Json& value, const Arguments& arguments);
bool apply_test(const std::string& name, const Json& value, const Arguments& arguments);
Json call_method(const std::string& name, const Json& value, const Arguments& arguments);
/// `today` is YYYY-MM-DD.
Json call_function(const std::string& name, const Arguments& arguments, const std::string& today);
bool is_function(const std::string& name);

}  // namespace kgprobe::jinja
