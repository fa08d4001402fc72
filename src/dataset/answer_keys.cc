#include "dataset/answer_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

using enum KeyStyle;
constexpr std::array kEveryStyle = {kFromZero, kFromOne, kLetter, kText};

std::size_t place_of(KeyStyle style) { return static_cast<std::size_t>(style); }

std::int16_t first_where(const std::vector<std::string>& items,
                         const std::function<bool(const std::string&)>& matches) {
  const auto found = std::ranges::find_if(items, matches);
  return found == items.end() ? AnswerKey::kNone : static_cast<std::int16_t>(found - items.begin());
}

// Without what people put around it, as in "(B)", "B." and "Option B".
std::string bare_label(const std::string& key) {
  std::string label = ascii_lower(key);
  for (const std::string_view word : {"option", "choice", "("}) {
    if (label.starts_with(word)) label.erase(0, word.size());
  }
  return std::string(trim(trim_end(replace_all(label, "_", " "), ".):")));
}

std::int16_t by_label(const Record& row, const std::string& key, const Choices& choices) {
  const std::vector<std::string> labels = labels_of(choices);
  const std::string wanted = bare_label(key);
  if (std::ranges::count(labels, wanted, bare_label) > 1)
    row.reject(fmt::format("two choices have the label \"{}\"; relabel one", key));
  return first_where(labels, [&](const std::string& label) { return bare_label(label) == wanted; });
}

std::int16_t by_text(const std::string& key, const std::vector<std::string>& texts) {
  if (const auto exact = first_where(texts, [&](auto& text) { return text == key; }); exact >= 0)
    return exact;
  const auto number = parse_number(key);
  const auto is_alike = [&, wanted = lower(key)](const std::string& text) {
    return number ? parse_number(text) == number : lower(text) == wanted;
  };
  return std::ranges::count_if(texts, is_alike) == 1 ? first_where(texts, is_alike)
                                                     : AnswerKey::kNone;
}

// Also a choice without its mark, or with one that the choices lack, as in "B. fridge".
std::int16_t by_any_text(const std::string& key, const Choices& choices) {
  if (const auto choice = by_text(key, choices.texts); choice >= 0) return choice;
  if (const auto unmarked = without_marks(choices.texts)) return by_text(key, unmarked->texts);
  const std::vector<std::string> labels = labels_of(choices);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::string& text = choices.texts[i];
    if (key.ends_with(text) &&
        bare_label(std::string(trim(key.substr(0, key.size() - text.size())))) ==
            bare_label(labels[i])) {
      return static_cast<std::int16_t>(i);
    }
  }
  return AnswerKey::kNone;
}

std::string meaning_of(KeyStyle style) {
  constexpr std::array kPhrases = {"count from 0", "count from 1", "be letters",
                                   "be the choices' own texts"};
  return kPhrases.at(place_of(style));
}

}  // namespace

bool AnswerKey::names_a_choice() const { return std::ranges::max(choice) > kNone; }

AnswerKey read_key(const Record& row, const std::string& key, const Choices& choices) {
  AnswerKey read;
  const auto number = parse_number(key);
  read.is_number = number.has_value();
  if (number == -1) {
    read.choice.fill(AnswerKey::kHidden);
  } else {
    const std::size_t place = as_count(number.value_or(-1)).value_or(SIZE_MAX);
    for (const std::size_t first : {0, 1}) {
      if (place >= first && place - first < choices.texts.size())
        read.choice.at(first) = static_cast<std::int16_t>(place - first);
    }
    read.choice[place_of(kLetter)] = by_label(row, key, choices);
  }
  read.choice[place_of(kText)] = by_any_text(key, choices);
  return read;
}

bool names_several(const std::string& key, const Choices& choices) {
  const std::vector<std::string> labels = labels_of(choices);
  std::set<char> named;
  for (const char one : key) {
    if (contains(" ,;", {&one, 1})) continue;
    if (std::ranges::count(labels, std::string(1, one)) == 0 || !named.insert(one).second)
      return false;
  }
  return named.size() > 1;
}

void KeyTally::add(const AnswerKey& key, const std::string& written, const Record& row) {
  const auto note = [&](Witness& witness) {
    if (witness.origin.empty()) witness = {row.origin, written};
  };
  if (!usual_) usual_ = key.usual;
  has_only_numbers_ &= key.is_number;
  for (const KeyStyle one : kEveryStyle) {
    if (key.in(one) == AnswerKey::kNone) note(misfit_[place_of(one)]);
    for (const KeyStyle other : kEveryStyle) {
      if (key.in(one) != key.in(other)) note(disagreement_[place_of(one)][place_of(other)]);
    }
  }
}

bool KeyTally::fits(KeyStyle style) const { return misfit_[place_of(style)].origin.empty(); }

bool KeyTally::disagree(KeyStyle one, KeyStyle other) const {
  return !disagreement_[place_of(one)][place_of(other)].origin.empty();
}

std::vector<KeyStyle> KeyTally::fitting() const {
  return filtered(kEveryStyle, std::bind_front(&KeyTally::fits, this));
}

bool KeyTally::is_settled() const {
  const std::vector<KeyStyle> styles = fitting();
  return !styles.empty() &&
         std::ranges::none_of(styles, [&](KeyStyle other) { return disagree(styles[0], other); });
}

void KeyTally::decide() {
  std::vector<KeyStyle> styles = fitting();
  if (styles.empty()) {
    if (has_only_numbers_) reject_numbers();
    return;
  }
  // Numbers that all spell a choice are too much of a coincidence for habit to settle.
  if (usual_ && fits(*usual_) && (usual_ == kLetter || !fits(kText) || !disagree(*usual_, kText)))
    styles = {*usual_};
  if (styles.size() > 1 && otherwise_ && fits(*otherwise_)) styles = {*otherwise_};
  style_ = styles[0];
  std::erase_if(styles,
                [&](KeyStyle other) { return other != style_ && !disagree(*style_, other); });
  if (styles.size() == 1) return;
  std::vector<std::string> meanings;
  std::vector<std::string> values;
  for (const KeyStyle style : styles) {
    meanings.push_back(style == kFromOne && style_ == kFromZero ? "from 1" : meaning_of(style));
    values.emplace_back(kKeyStyleNames.at(place_of(style)));
  }
  throw InputError(fmt::format(
      "{}: the answers are {} that could {}; say which with --answers-from {}",
      disagreement_[place_of(styles[0])][place_of(styles[1])].origin,
      has_only_numbers_ ? "numbers" : "keys", join(meanings, " or "), join(values, " or ")));
}

void KeyTally::reject_numbers() const {
  const Witness& zero = misfit_[place_of(kFromZero)];
  const Witness& one = misfit_[place_of(kFromOne)];
  throw InputError(fmt::format(
      "{}: the answer {} is no choice's number counting from 0, and {} ({}) is none counting from "
      "1; correct one of them",
      zero.origin, zero.key, one.key, one.origin));
}

std::optional<std::size_t> KeyTally::choice_of(const AnswerKey& key, const Record& row) const {
  std::set<std::int16_t> choices;
  if (style_) {
    choices = {key.in(*style_)};
  } else if (key.usual == kFromZero && key.is_number && key.in(kFromZero) != AnswerKey::kNone) {
    choices = {key.in(kFromZero)};
  } else {
    choices.insert(key.choice.begin(), key.choice.end());
    choices.erase(AnswerKey::kNone);
    // Among keys of other styles, a lone number does not show where the count starts.
    if (std::max(key.in(kFromZero), key.in(kFromOne)) >= 0 && key.in(kLetter) < 0) choices.clear();
  }
  if (choices.size() != 1) {
    row.reject(
        "the file writes its keys in several ways, and this one does not single out a choice; "
        "write them all alike, or say how with --answers-from");
  }
  const std::int16_t choice = *choices.begin();
  return choice < 0 ? std::nullopt : std::optional<std::size_t>(choice);
}

}  // namespace kgprobe
