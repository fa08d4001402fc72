#include <fmt/format.h>

#include "base/strings.h"
#include "engine/bindings.h"
#include "kgprobe/base/error.h"

namespace kgprobe::bind {
namespace {

// Leaves its name; or for a served model, its other entries.
std::string take_label(YamlValue& item) {
  // On the command line, a map comes as text.
  if (item.text.starts_with('{') && item.text.ends_with('}') && contains(item.text, ":"))
    item = parse_yaml_map(item.text, "its text");
  if (item.kind != YamlValue::Kind::kMap) return "";
  std::string text;
  if (const auto given = std::ranges::find(item.items, "label", &YamlValue::key);
      given != item.items.end()) {
    text = text_of({*given});
    check_label("", text);
    item.items.erase(given);
  }
  if (item.items.size() == 1 && item.items.front().key == "name") {
    item = YamlValue(item.items.front());
  } else if (std::ranges::count(item.items, "url", &YamlValue::key) == 0) {
    throw InputError(
        "write {name: NAME, label: LABEL}; a served model needs both `url` and `name`");
  }
  return text;
}

Binding with_labels(Binding binding,
                    std::function<void(const std::string&, const std::string&)> keep) {
  binding.takes_labels = true;
  binding.assign = [assign = binding.assign, keep = std::move(keep)](GivenValue given) {
    const bool is_list = given.value.kind == YamlValue::Kind::kList;
    for (YamlValue& item : is_list ? std::span(given.value.items) : std::span(&given.value, 1)) {
      const std::string text = take_label(item);
      keep(item.text, text);
    }
    assign(given);
  };
  return binding;
}

}  // namespace

void check_label(const std::string& /*name*/, const std::string& text) {
  constexpr std::size_t kLongest = 100;
  if (!is_valid_utf8(text) || trim(text).empty() || character_count(text) > kLongest)
    throw InputError(
        fmt::format("a label is UTF-8 text of 1 to {} characters; mend it or remove it", kLongest));
}

Binding labelled(Binding binding, Texts& texts) {
  binding = with_labels(std::move(binding), [&texts](auto&, auto& text) { texts.push_back(text); });
  binding.assign = [&texts, assign = binding.assign](const GivenValue& given) {
    texts.clear();
    assign(given);
  };
  return binding;
}

Binding labelled(Binding binding, Labels& labels, void (*check)(const std::string&)) {
  return with_labels(std::move(binding), [&labels, check](auto& name, auto& text) {
    if (text.empty()) return;
    if (check != nullptr) check(name);
    labels.chosen[name] = text;
  });
}

}  // namespace kgprobe::bind
