#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/json.h"

// Typed values to JSON and back. A struct lists its keys once, for both ways:
//
//     void keys(auto&& key) { key("count", count); key("reason", reason, Key::kIfSet); }
//
// One with a form of its own has `to_json` and `from_json`, and an enum has `enumerator_names`.
namespace kgprobe {

/// When a key is written. Unless it is required, a missing or null one leaves the default.
enum class Key { kAlways, kIfSet, kRequired };

/// An object of any keys, in their order.
template <typename T>
using ByName = nlohmann::ordered_map<std::string, T>;

struct WrongForm : std::exception {
  explicit WrongForm(std::string form, std::string at = "")
      : expected(std::move(form)), path(std::move(at)) {}

  std::string expected;  ///< "a list"
  std::string path;      ///< From the whole value down: ".none.counts[]".
};

template <typename T>
concept HasKeys = requires(T value) { value.keys([](auto&&...) {}); };
template <typename T>
concept IsOptional = std::same_as<T, std::optional<typename T::value_type>>;
template <typename T>
concept IsList = std::same_as<T, std::vector<typename T::value_type>>;
template <typename T>
concept IsByName = std::same_as<T, ByName<typename T::mapped_type>>;

template <typename T>
bool is_set(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else if constexpr (std::is_constructible_v<bool, T>) {
    return static_cast<bool>(value);
  } else {
    return true;
  }
}

// Objects get their room first, since one that grows copies all that it holds.
template <typename T>
Json encode(T& value) {
  if constexpr (HasKeys<T>) {
    std::size_t most = 0;
    value.keys([&](auto&&...) { ++most; });
    Json::object_t object;
    object.reserve(most);
    value.keys([&](std::string_view name, auto& part, Key key = Key::kAlways) {
      if (key != Key::kIfSet || is_set(part)) object.emplace_back(name, encode(part));
    });
    return object;
  } else if constexpr (IsByName<T>) {
    Json::object_t object;
    object.reserve(value.size());
    for (auto& [name, part] : value) object.emplace_back(name, encode(part));
    return object;
  } else if constexpr (IsList<T>) {
    Json::array_t list;
    list.reserve(value.size());
    for (auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (IsOptional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value, enumerator_names(value));
  } else if constexpr (requires { value.to_json(); }) {
    return value.to_json();
  } else {
    return value;
  }
}

/// Throws WrongForm.
template <typename T>
T decode(const Json& json);

inline const Json& expect(const Json& json, bool holds, const char* form) {
  if (!holds) throw WrongForm(form);
  return json;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass their parameter.
}

/// The same for the part under that key, or with none for an item of a list.
template <typename T>
T decode_part(const Json& json, std::string_view key) {
  try {
    return decode<T>(json);
  } catch (WrongForm& wrong) {
    wrong.path.insert(0, key.empty() ? "[]" : '.' + std::string(key));
    throw;
  }
}

template <typename T>
T decode_scalar(const Json& json) {
  if constexpr (std::is_enum_v<T>) {
    const auto& names = enumerator_names(T());
    const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    if (found != names.end()) return static_cast<T>(found - names.begin());
    throw WrongForm("one of " + join({names.begin(), names.end()}, ", "));
  } else if constexpr (std::same_as<T, bool>) {
    return expect(json, json.is_boolean(), "true or false");
  } else if constexpr (std::integral<T>) {
    if (const auto count = as_count(json)) return *count;
    throw WrongForm("a whole number from 0 up");
  } else if constexpr (std::floating_point<T>) {
    return expect(json, json.is_number(), "a number");
  } else {
    return expect(json, json.is_string(), "a string");
  }
}

template <typename T>
T decode(const Json& json) {
  T value{};
  if constexpr (std::same_as<T, Json>) {
    value = json;
  } else if constexpr (HasKeys<T>) {
    expect(json, json.is_object(), "an object");
    value.keys([&]<typename Part>(std::string_view name, Part& part, Key key = Key::kAlways) {
      if (const Json& given = member(json, name); !given.is_null() || key == Key::kRequired)
        part = decode_part<Part>(given, name);
    });
  } else if constexpr (IsByName<T>) {
    value.reserve(expect(json, json.is_object(), "an object of entries by name").size());
    for (const auto& [name, part] : json.get_ref<const Json::object_t&>())
      value.emplace_back(name, decode_part<typename T::mapped_type>(part, name));
  } else if constexpr (IsList<T>) {
    value.reserve(expect(json, json.is_array(), "a list").size());
    for (const Json& item : json) value.push_back(decode_part<typename T::value_type>(item, ""));
  } else if constexpr (IsOptional<T>) {
    if (!json.is_null()) value = decode<typename T::value_type>(json);
  } else if constexpr (requires { T::from_json(json); }) {
    value = T::from_json(json);
  } else {
    value = decode_scalar<T>(json);
  }
  return value;
}

/// For what may be a user's own, of any form.
template <typename T>
T decode_or_empty(const Json& json) {
  try {
    return json.is_null() ? T() : decode<T>(json);
  } catch (const WrongForm&) {
    return T();
  }
}

/// The entry of that name, or else an empty one.
template <typename T>
const T& named(const ByName<T>& entries, const std::string& name) {
  static const T kNothing{};
  const auto found = entries.find(name);
  return found == entries.end() ? kNothing : found->second;
}

}  // namespace kgprobe
