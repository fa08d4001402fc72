#include "engine/given_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe::bind {

using Kind = YamlValue::Kind;

bool truth_of(const GivenValue& given) {
  const std::string word = text_of(given);
  if (const auto truth = parse_truth(word)) return *truth;
  throw InputError(fmt::format("\"{}\" is neither true nor false; write one of those", word));
}

std::vector<GivenValue> items_of(const GivenValue& given) {
  if (given.value.kind != Kind::kList) return {given};
  if (given.value.items.empty()) throw InputError("the list is empty; fill it or remove it");
  return mapped(given.value.items,
                [&](const YamlValue& item) { return GivenValue{item, given.folder}; });
}

Texts texts_of(const GivenValue& given) { return mapped(items_of(given), text_of); }

Texts comma_separated(const GivenValue& given) {
  Texts parts;
  for (const std::string& whole : texts_of(given)) {
    for (const std::string_view part : split(whole, ',')) {
      if (!trim(part).empty()) parts.emplace_back(trim(part));
    }
  }
  return parts;
}

std::vector<YamlValue> entries_of(const GivenValue& given, std::string_view example) {
  if (given.value.kind == Kind::kMap) return given.value.items;
  if (given.value.kind == Kind::kText && contains(given.value.text, ":"))
    return parse_yaml_map(given.value.text, "its text").items;
  throw InputError(fmt::format("a map is expected, such as {}", example));
}

std::uint64_t whole_number(const GivenValue& given, std::uint64_t least, std::uint64_t most) {
  const std::string digits = text_of(given);
  std::uint64_t number = 0;
  const char* const end = std::to_address(digits.end());
  const auto parsed = std::from_chars(digits.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < least || number > most) {
    throw InputError(fmt::format("\"{}\" will not do; give a whole number from {} {}", digits,
                                 least, most == SIZE_MAX ? "up" : fmt::format("to {}", most)));
  }
  return number;
}

std::string resolved(const GivenValue& given, IsName is_name) {
  std::string written = text_of(given);
  if (written.empty()) throw InputError("the value is empty; fill it or remove it");
  if (written == "-") return written;
  const auto home = environment_variable("HOME");
  if (written.starts_with("~/") && home) return *home + written.substr(1);
  // Without a folder of its own, "./" keeps a file from being taken for a name later on.
  const Path place = (given.folder.empty() ? "." : given.folder) / written;
  if (is_name == nullptr || !is_name(written)) return given.folder / written;
  return std::filesystem::exists(place) ? place.string() : written;
}

std::string text_of(const GivenValue& given) {
  if (given.value.kind == Kind::kText) return given.value.text;
  throw InputError(
      given.value.kind == Kind::kNull
          ? "the value is missing; add one or remove the key"
          : "one value is expected; put it in quotes if it starts with { or [, or holds \": \"");
}

std::size_t word_index(const std::string& word, const Texts& words) {
  const auto found = std::ranges::find(words, ascii_lower(word));
  if (found != words.end()) return found - words.begin();
  throw InputError(fmt::format("\"{}\" is not an option; use one of {}", word, join(words, ", ")));
}

}  // namespace kgprobe::bind
