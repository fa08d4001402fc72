#include "dataset/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

const Json& first_member(const Json& object, std::initializer_list<const char*> names) {
  const auto* const name =
      std::ranges::find_if(names, [&](auto one) { return object.contains(one); });
  return member(object, name == names.end() ? "" : *name);
}

bool is_truth(const Json& value) { return value.is_boolean() || value == 0 || value == 1; }
bool is_true(const Json& value) { return value == true || value == 1; }

void add_choice(Choices& choices, const Record& row, const Json& text, const Json& label,
                const Json& truth) {
  const std::string name = fmt::format("choice {}", choices.texts.size() + 1);
  if (!truth.is_null() && !choices.right) choices.right.emplace();
  if (choices.right && is_true(truth)) choices.right->push_back(choices.texts.size());
  choices.texts.push_back(text.is_null() ? "" : scalar_text(row, text, "the text of " + name));
  if (!label.is_null()) choices.labels.push_back(scalar_text(row, label, "the label of " + name));
}

Choices read_parallel_lists(const Record& row, const Json& given, const Json& texts) {
  const Json& labels = member(given, "label");
  const Json& truths = member(given, "labels");
  for (const Json* list : {&labels, &truths}) {
    if (!list->is_null() && (!list->is_array() || list->size() != texts.size()))
      row.reject_field("choices.label", "a list as long as `choices.text`");
  }
  const bool has_truths = std::ranges::all_of(truths, is_truth);
  Choices choices;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    add_choice(choices, row, texts[i], item_or_null(has_truths ? labels : truths, i),
               has_truths ? item_or_null(truths, i) : Json());
  }
  return choices;
}

Choices read_choice_map(const Record& row, const Json& given) {
  const auto& members = given.get_ref<const Json::object_t&>();
  const bool is_by_label = std::ranges::all_of(members, [](const auto& entry) {
    return entry.first.size() == 1 && !entry.second.is_boolean();
  });
  const bool is_by_text = !is_by_label && std::ranges::all_of(given, is_truth);
  std::vector<std::pair<std::string, Json>> entries(members.begin(), members.end());
  if (is_by_label) std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
  // Arrow gives every row the labels of the widest.
  while (!entries.empty() && is_blank(entries.back().second)) entries.pop_back();
  Choices choices;
  for (const auto& [name, value] : entries) {
    if (is_by_text) {
      add_choice(choices, row, name, nullptr, value);
    } else {
      add_choice(choices, row, value, name, nullptr);
    }
  }
  return choices;
}

void check_count(const Record& row, std::size_t count, std::size_t least) {
  if (count >= least && count <= kMaxChoices) return;
  row.reject(fmt::format("the question has {}; give it two or more, and at most {}",
                         counted(count, "choice"), kMaxChoices));
}

struct Mark {
  std::string_view before;
  std::string_view after;
  bool is_sure = false;
};
constexpr auto kMarks = std::to_array<Mark>({
    {"(", ")", true},
    {"[", "]", true},
    {"", ")", true},
    {"（", "）", true},
    {"", "、", true},
    {"", "．", true},
    {"", "."},
    {"", ":"},
});

std::optional<UnmarkedChoices> without(const std::vector<std::string>& texts, const Mark& mark,
                                       bool is_number) {
  const auto mark_of = [&](std::size_t index) {
    return ascii_lower(fmt::format("{}{}{}", mark.before,
                                   is_number ? std::to_string(index + 1) : choice_label(index),
                                   mark.after));
  };
  UnmarkedChoices unmarked{.texts = {}, .is_sure = mark.is_sure && !is_number};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string own = mark_of(i);
    if (ascii_lower(texts[i].substr(0, own.size())) != own) return std::nullopt;
    const std::string_view rest = std::string_view(texts[i]).substr(own.size());
    // 1.5 and 2.5 are numbers, and "(A) and (B)" refers to something else.
    if (trim_white_space(rest).empty() || (is_number && !rest.starts_with(' ')))
      return std::nullopt;
    if (i == 0 && contains(ascii_lower(rest), mark_of(1))) unmarked.is_sure = false;
    unmarked.texts.emplace_back(trim_white_space(rest));
  }
  return unmarked;
}

// In "B) bee", "A) ay", a key names the letter and not the place.
void take_shuffled_labels(Choices& choices) {
  constexpr std::size_t kLetters = 26;
  if (!choices.labels.empty() || choices.texts.size() > kLetters) return;
  for (const Mark& mark : kMarks) {
    std::vector<std::string> labels;
    std::vector<std::string> texts;
    for (const std::string_view text : choices.texts) {
      const std::size_t end = mark.before.size() + 1;
      if (!mark.is_sure || text.size() <= end + mark.after.size() ||
          !text.starts_with(mark.before) || !text.substr(end).starts_with(mark.after))
        break;
      labels.push_back(capitalise(text.substr(end - 1, 1)));
      texts.emplace_back(trim_white_space(text.substr(end + mark.after.size())));
    }
    if (texts.size() < choices.texts.size() || std::ranges::is_sorted(labels) ||
        !std::ranges::is_permutation(labels, labels_of(choices)))
      continue;
    choices.labels = std::move(labels);
    choices.texts = std::move(texts);
    return;
  }
}

}  // namespace

bool is_blank(const Json& value) {
  return value.is_null() ||
         (value.is_string() && trim_white_space(value.get_ref<const std::string&>()).empty());
}

std::string scalar_text(const Record& row, const Json& value, std::string_view what) {
  if (value.is_string()) return std::string(trim_white_space(value.get_ref<const std::string&>()));
  if (value.is_number() || value.is_boolean()) return value.dump();
  row.reject(fmt::format("{} is {}; write it as a string", what,
                         value.is_null() ? "missing" : "not text"));
}

Choices read_choices(const Record& row, const Json& given) {
  if (!given.is_structured()) {
    row.reject(R"(`choices` must be a list, as in ["one", "other"], or have a column each)");
  }
  const Json& texts = given.is_object() ? first_member(given, {"text", "choices"}) : Json();
  check_count(row, texts.is_array() ? texts.size() : given.size(), 0);
  Choices choices;
  if (given.is_object()) {
    choices =
        texts.is_array() ? read_parallel_lists(row, given, texts) : read_choice_map(row, given);
  } else {
    for (const Json& item : given) {
      add_choice(choices, row, item.is_object() ? first_member(item, {"text", "value"}) : item,
                 first_member(item, {"label", "key"}),
                 first_member(item, {"correct", "is_correct"}));
    }
  }
  if (choices.labels.size() != choices.texts.size()) choices.labels.clear();
  take_shuffled_labels(choices);
  return choices;
}

std::vector<std::string> labels_of(const Choices& choices) {
  std::vector<std::string> labels = choices.labels;
  while (labels.size() < choices.texts.size()) labels.push_back(choice_label(labels.size()));
  return labels;
}

void check_choices(const Record& row, const std::vector<std::string>& texts) {
  check_count(row, texts.size(), 2);
  const auto empty = std::ranges::find(texts, "", trim);
  if (empty != texts.end())
    row.reject(fmt::format("choice {} is empty; fill it or remove it", empty - texts.begin() + 1));
}

std::optional<UnmarkedChoices> without_marks(const std::vector<std::string>& texts) {
  // The common case, without the cost of the rest.
  if (texts.empty() || texts[0].substr(0, 4).find_first_of("Aa1") == std::string::npos)
    return std::nullopt;
  for (const Mark& mark : kMarks) {
    for (const bool is_number : {false, true}) {
      if (auto unmarked = without(texts, mark, is_number)) return unmarked;
    }
  }
  return std::nullopt;
}

}  // namespace kgprobe
