#include <array>
#include <ctime>
#include <functional>

#include "base/strings.h"
#include "text/jinja/lexer.h"
#include "text/jinja/values.h"

namespace kgprobe::jinja {
namespace {

using Listed = std::vector<Json>;

struct Builtin {
  std::size_t least = 0;  // Arguments.
  std::size_t most = 0;
  std::function<Json(const Json&, const Listed&)> call;
};

using Builtins = std::map<std::string, Builtin>;

Json call(const Builtins& table, const std::string& name, const Json& value,
          const Arguments& arguments) {
  const auto found = table.find(name);
  if (found == table.end() || !arguments.named.empty() ||
      arguments.listed.size() < found->second.least ||
      arguments.listed.size() > found->second.most) {
    throw TemplateError("`" + name + "` is not supported as it is used");
  }
  return found->second.call(value, arguments.listed);
}

Builtin stripping(Ends ends) {
  return {0, 1, [=](const Json& value, const Listed& listed) {
            return std::string(trim_where(to_text(value), ends, [&](char32_t character) {
              if (!listed.empty()) return contains(to_text(listed[0]), to_utf8(character));
              // Python also takes ASCII's four separators for spaces.
              return is_white_space(character) || (character >= 0x1C && character <= 0x1F);
            }));
          }};
}

std::string separator_of(const Json& value) {
  if (to_text(value).empty()) throw TemplateError("it searches for an empty string");
  return value;
}

Json split_text(const Json& value, const Listed& listed) {
  const std::string separator = separator_of(listed[0]);
  std::string_view rest = value.get_ref<const std::string&>();
  Json parts = Json::array();
  for (auto at = rest.find(separator); at != std::string::npos; at = rest.find(separator)) {
    parts.push_back(rest.substr(0, at));
    rest.remove_prefix(at + separator.size());
  }
  parts.push_back(rest);
  return parts;
}

Json replace_text(const Json& value, const Listed& listed) {
  return replace_all(to_text(value), separator_of(listed[0]), to_text(listed[1]));
}

Json pairs_of(const Json& value, const Listed& /*none*/) {
  Json pairs = Json::array();
  for (const auto& [key, item] : value.get_ref<const Json::object_t&>())
    pairs.push_back(Json::array({key, item}));
  return pairs;
}

Builtin selecting(bool wanted) {
  return {1, 3, [=](const Json& value, const Listed& listed) {
            Json kept = Json::array();
            for (const Json& item : to_list(value)) {
              const Json field = item_of(item, listed[0]);
              const bool passes = listed.size() == 1
                                      ? is_true(field)
                                      : apply_test(listed[1], field,
                                                   {.listed = {listed.begin() + 2, listed.end()}});
              if (passes == wanted) kept.push_back(item);
            }
            return kept;
          }};
}

Json join_items(const Json& value, const Listed& listed) {
  std::vector<std::string> texts;
  for (const Json& item : to_list(value)) texts.push_back(to_text(item));
  return join(texts, listed.empty() ? "" : to_text(listed[0]));
}

template <typename Function>
Builtin unary(Function function) {
  return {0, 0,
          [=](const Json& value, const Listed&) { return Json(std::invoke(function, value)); }};
}

// Beyond ASCII, changes of case differ between libraries.
std::string lowered(const Json& value) {
  const std::string text = to_text(value);
  if (character_count(text) != text.size())
    throw TemplateError("it changes the case of non-ASCII text");
  return ascii_lower(text);
}

std::string raised(const Json& value) {
  std::string text = lowered(value);
  for (char& letter : text)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return text;
}

// Only with one bare field.
Json format_text(const Json& value, const Listed& listed) {
  const Json parts = split_text(value, {"{}"});
  const std::string rest = replace_all(to_text(value), "{}", "");
  if (parts.size() != 2 || rest.find_first_of("{}") != std::string::npos)
    throw TemplateError("`format` is not supported as it is used");
  return to_text(parts[0]) + to_text(listed[0]) + to_text(parts[1]);
}

std::string capitalised(const Json& value) { return capitalise(lowered(value)); }

bool has_items(const Json& value) {
  return !value.is_null() && !value.is_number() && !value.is_boolean();
}

Json numbers_in(const Listed& listed) {
  constexpr std::int64_t kLongest = 100'000;
  const std::int64_t stop = to_integer(listed.at(listed.size() == 1 ? 0 : 1));
  const std::int64_t step = listed.size() > 2 ? to_integer(listed[2]) : 1;
  Json numbers = Json::array();
  for (std::int64_t i = listed.size() == 1 ? 0 : to_integer(listed[0]);
       step > 0 ? i < stop : i > stop; i += step) {
    if (std::ssize(numbers) == kLongest) throw TemplateError("a range is too long");
    numbers.push_back(i);
  }
  return numbers;
}

std::string format_date(const std::string& today, const std::string& pattern) {
  std::tm date{};
  strptime(today.c_str(), "%Y-%m-%d", &date);
  std::array<char, 256> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern.c_str(), &date)};
}

}  // namespace

Json apply_filter(const std::string& name, const Json& value, const Arguments& arguments) {
  static const Builtins kFilters = {
      {"capitalize", unary(capitalised)},
      {"default",
       {1, 2,
        [](const Json& given, const Listed& listed) {
          const bool replaces_false = listed.size() == 2 && is_true(listed[1]);
          return is_undefined(given) || (replaces_false && !is_true(given)) ? listed[0] : given;
        }}},
      {"first", unary([](const Json& given) { return item_of(to_list(given), 0); })},
      {"int", unary(to_integer)},
      {"items", {0, 0, pairs_of}},
      {"join", {0, 1, join_items}},
      {"last", unary([](const Json& given) { return item_of(to_list(given), -1); })},
      {"length", unary([](const Json& given) { return to_list(given).size(); })},
      {"list", unary(to_list)},
      {"lower", unary(lowered)},
      {"rejectattr", selecting(false)},
      {"replace", {2, 2, replace_text}},
      {"safe", unary(to_text)},
      {"selectattr", selecting(true)},
      {"string", unary(to_text)},
      {"trim", stripping(Ends::kBoth)},
      {"upper", unary(raised)},
  };
  return call(kFilters, name, value, arguments);
}

bool apply_test(const std::string& name, const Json& value, const Arguments& arguments) {
  const auto operation = [](const char* symbol) {
    return Builtin{1, 1, [=](const Json& given, const Listed& listed) {
                     return apply_operator(symbol, given, listed[0]);
                   }};
  };
  static const Builtins kTests = {
      {"==", operation("==")},
      {"boolean", unary(&Json::is_boolean)},
      {"defined", unary(std::not_fn(is_undefined))},
      {"eq", operation("==")},
      {"equalto", operation("==")},
      {"false", unary([](const Json& given) { return given == false; })},
      {"in", operation("in")},
      {"iterable", unary(has_items)},
      {"mapping", unary(&Json::is_object)},
      {"none", unary(&Json::is_null)},
      {"sequence", unary(has_items)},
      {"string", unary(&Json::is_string)},
      {"true", unary([](const Json& given) { return given == true; })},
      {"undefined", unary(is_undefined)},
  };
  return call(kTests, name, value, arguments);
}

Json call_method(const std::string& name, const Json& value, const Arguments& arguments) {
  static const Builtins kOfStrings = {
      {"capitalize", unary(capitalised)},
      {"endswith",
       {1, 1,
        [](const Json& text, const Listed& listed) {
          return to_text(text).ends_with(to_text(listed[0]));
        }}},
      {"format", {1, 1, format_text}},
      {"lower", unary(lowered)},
      {"lstrip", stripping(Ends::kStart)},
      {"replace", {2, 2, replace_text}},
      {"rstrip", stripping(Ends::kEnd)},
      {"split", {1, 1, split_text}},
      {"startswith",
       {1, 1,
        [](const Json& text, const Listed& listed) {
          return to_text(text).starts_with(to_text(listed[0]));
        }}},
      {"strip", stripping(Ends::kBoth)},
      {"upper", unary(raised)},
  };
  static const Builtins kOfMaps = {
      {"get",
       {1, 2,
        [](const Json& map, const Listed& listed) {
          return map.value(to_text(listed[0]), listed.size() == 2 ? listed[1] : Json());
        }}},
      {"items", {0, 0, pairs_of}},
  };
  if (!value.is_string() && !value.is_object())
    throw TemplateError("`" + name + "` is not supported as it is used");
  return call(value.is_string() ? kOfStrings : kOfMaps, name, value, arguments);
}

bool is_function(const std::string& name) {
  return name == "namespace" || name == "raise_exception" || name == "range" ||
         name == "strftime_now";
}

Json call_function(const std::string& name, const Arguments& arguments, const std::string& today) {
  if (name == "namespace" && arguments.listed.empty()) return arguments.named;
  static const Builtins kFunctions = {
      {"raise_exception",
       {1, 1,
        [](const Json&, const Listed& listed) -> Json {
          throw TemplateError("it says: " + to_text(listed[0]));
        }}},
      {"range", {1, 3, [](const Json&, const Listed& listed) { return numbers_in(listed); }}},
      {"strftime_now",
       {1, 1, [](const Json& date, const Listed& listed) { return format_date(date, listed[0]); }}},
  };
  return call(kFunctions, name, today, arguments);
}

}  // namespace kgprobe::jinja
