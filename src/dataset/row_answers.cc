#include <fmt/format.h>

#include <algorithm>

#include "base/random.h"
#include "base/strings.h"
#include "dataset/question_row.h"
#include "dataset/row_fields.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

constexpr std::string_view kSeveralRight = "with several right choices";

struct GivenKey {
  Json value;
  std::string column{};
  bool is_loose = false;
};

// The first that is filled. An open question's list comes before its one answer.
GivenKey find_key(const Record& row, const Columns& columns, bool is_open) {
  const bool takes_loose = columns.sure_keys == 0 || columns.known != nullptr;
  Names names(columns.keys.begin(),
              takes_loose ? columns.keys.end()
                          : columns.keys.begin() + static_cast<std::ptrdiff_t>(columns.sure_keys));
  names.insert(is_open ? names.begin() : names.end(), columns.answers.begin(),
               columns.answers.end());
  for (const std::string& name : names) {
    const Json& value = row[name];
    if (is_blank(value)) continue;
    const bool is_list = std::ranges::count(columns.answers, name) > 0;
    const auto place = std::ranges::find(columns.keys, name) - columns.keys.begin();
    // "[1, 2]" and "(A) fridge" are answers, not lists of them.
    Json list = value.is_string() && !value.get_ref<const std::string&>().starts_with('(')
                    ? unpacked(value)
                    : value;
    if (is_open && !is_list && !list.contains("text") && !list.contains("aliases") &&
        !std::ranges::all_of(list, &Json::is_string))
      list = value;
    return {
        .value = std::move(list),
        .column = name,
        .is_loose = columns.known == nullptr && std::cmp_greater_equal(place, columns.sure_keys)};
  }
  return {};
}

// BoolQ and its like have no choices, and a truth for a key.
std::optional<std::size_t> yes_or_no(const Json& key, const Columns& columns) {
  const Json& value = key.is_array() && key.size() == 1 ? key.front() : key;
  if (value.is_boolean()) return value == true ? 0 : 1;
  if (columns.known == nullptr || columns.known->yes_no.empty()) return std::nullopt;
  const auto words = split(columns.known->yes_no, ' ');
  const auto word = std::ranges::find(words, ascii_lower(as_text(value)));
  return word == words.end() ? std::nullopt : std::optional(word - words.begin());
}

Choices right_then_wrong(Record& row, const Columns& columns, const Json& right) {
  Json texts = Json::array({right.is_array() ? item_or_null(right, 0) : right});
  const Json wrong = take_list(row, columns.wrong);
  if (wrong.is_string() && columns.known != nullptr && !columns.known->separator.empty()) {
    const std::string parts = replace_all(wrong.get<std::string>(), columns.known->separator, "\n");
    for (const std::string_view part : split(parts, '\n')) texts.push_back(part);
  } else {
    for (const Json& text : wrong) texts.push_back(text);
  }
  Choices choices = read_choices(row, texts);
  choices.right = {0};
  return choices;
}

// Such files put the right choice in one place, which a model may favour.
void set_shuffled(Record& row, const Choices& choices, std::size_t right, std::uint64_t seed) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < choices.texts.size(); ++i) {
    if (i == right || !choices.texts[i].empty()) order.push_back(i);
  }
  Hasher hasher;
  hasher.add(seed).add(row.question());
  for (const std::size_t i : order) hasher.add(choices.texts[i]);
  Random(hash64(hasher.finish().hex())).shuffle(order);
  row.fields["choices"] = choices.texts;
  for (const char* field : {"choices", "evidence"}) {
    const Json list = row[field];
    if (!list.is_array() || list.size() != choices.texts.size()) continue;
    row.fields[field].clear();
    for (const std::size_t i : order) row.fields[field].push_back(list[i]);
  }
  row.fields["answer"] = std::ranges::find(order, right) - order.begin();
  check_choices(row, row.choices());
}

std::optional<KeyStyle> usual_style(const GivenKey& given, const Choices& choices,
                                    const Columns& columns) {
  const bool is_number = given.value.is_number();
  if (!is_number &&
      (given.column == "answerKey" || (!choices.labels.empty() && given.column != "answer"))) {
    return KeyStyle::kLetter;
  }
  // A number beside a list is an index into it.
  if (is_number && columns.choices.size() == 1 && columns.usual_keys != KeyStyle::kFromOne &&
      (choices.labels.empty() || !parse_number(choices.labels.front()))) {
    return KeyStyle::kFromZero;
  }
  return columns.usual_keys;
}

// A second key, as with `answer` and `answerKey`, rules out the readings that it contradicts.
void narrow_by_others(AnswerKey& key, Record& row, const Columns& columns, const Choices& choices) {
  for (const std::string& column : std::span(columns.keys).first(columns.sure_keys)) {
    const Json& value = row[column];
    if (is_blank(value) || value.is_structured()) continue;
    const AnswerKey other = read_key(row, scalar_text(row, value, column), choices);
    if (std::ranges::max(other.choice) < 0 || std::ranges::max(key.choice) < 0) continue;
    for (std::int16_t& choice : key.choice) {
      if (std::ranges::count(other.choice, choice) == 0) choice = AnswerKey::kNone;
    }
    if (!key.names_a_choice())
      row.reject(fmt::format("the answer and `{}` name different choices; keep one", column));
  }
}

// `answers_from` leaves letters and texts alone where it says how numbers count.
void keep_only(AnswerKey& key, KeyStyle style, const Record& row, const std::string& written) {
  const bool counts = style == KeyStyle::kFromZero || style == KeyStyle::kFromOne;
  if (counts && !key.is_number) return;
  if (key.in(style) == AnswerKey::kNone) {
    const std::string_view name = kKeyStyleNames.at(static_cast<std::size_t>(style));
    row.reject(fmt::format("the answer {} is no choice's {}{}; correct it, or `answers_from`",
                           written, counts ? "number, counting from " : "", name));
  }
  key.choice.fill(key.in(style));
}

void note_unused_key(QuestionRow& question, const Choices& choices) {
  for (const auto& [name, value] : question.record.fields.get_ref<const Json::object_t&>()) {
    if (!value.is_string() || name == "id" || name == "question") continue;
    const AnswerKey key = read_key(question.record, value, choices);
    if (key.in(KeyStyle::kLetter) >= 0 || key.in(KeyStyle::kText) >= 0)
      question.unused_column = name;
  }
}

// Returns whether a list of answers comes down to one key, which then takes its place.
bool reduce_to_one(QuestionRow& question, GivenKey& given, const Choices& choices) {
  const Record& row = question.record;
  Json list = std::move(given.value);
  const auto is_alias = [&](const Json& one) {
    return !read_key(row, scalar_text(row, one, "an answer"), choices).names_a_choice();
  };
  if (list.size() > 1) {
    if (given.is_loose && !std::ranges::all_of(list, &Json::is_primitive)) return false;
    erase_if(list.get_ref<Json::array_t&>(), is_alias);
    if (given.column == "answers") given.column.clear();  // They serve the open form too.
  }
  if (list.size() > 1) question.skipped = kSeveralRight;
  if (list.size() != 1) return false;
  given.value = list.front();
  return true;
}

void note_key(QuestionRow& question, GivenKey given, const Choices& choices, const Columns& columns,
              const RowLayout& layout) {
  Record& row = question.record;
  if (given.is_loose && given.value.is_object()) return;
  if (given.value.is_array() && !reduce_to_one(question, given, choices)) return;
  std::string written = scalar_text(row, given.value, "the answer");
  AnswerKey key = read_key(row, written, choices);
  if (given.value.is_boolean() && !key.names_a_choice())
    key = read_key(row, given.value == true ? "yes" : "no", choices);
  if (!key.names_a_choice() && names_several(written, choices)) {
    question.skipped = kSeveralRight;
    return;
  }
  if (!key.names_a_choice() && !given.is_loose) {
    row.reject(
        key.is_number
            ? fmt::format("the answer {} fits none of the {} choices; correct it", written,
                          choices.texts.size())
            : fmt::format("the answer \"{}\" is not among the labels {}, nor a choice's text; "
                          "correct it or remove it",
                          written, join(labels_of(choices), ", ")));
  }
  if (!given.is_loose) row.fields.erase(given.column);
  if (columns.known == nullptr && !given.column.empty())
    narrow_by_others(key, row, columns, choices);
  if (layout.answers_from && !layout.is_borrowed && key.names_a_choice())
    keep_only(key, *layout.answers_from, row, written);
  key.usual = usual_style(given, choices, columns);
  question.key = key;
  question.written_key = std::move(written);
  if (given.is_loose) question.loose_column = given.column;
}

void read_without_choices(QuestionRow& question, const Columns& columns, const RowLayout& layout,
                          GivenKey given) {
  Record& row = question.record;
  const auto truth = yes_or_no(given.value, columns);
  if (columns.answers.size() > 1) given.value = take_list(row, columns.answers);
  row.fields.erase(given.column);
  if (truth) {
    row.fields.update({{"choices", {"yes", "no"}}, {"answer", *truth}});
  } else {
    read_open_answers(question, columns, layout, given.value);
  }
}

void take_marked_choice(QuestionRow& question, const Choices& choices,
                        const std::vector<std::size_t>& right, std::uint64_t seed) {
  if (right.size() != 1 || right.front() >= choices.texts.size()) {
    question.skipped = right.size() > 1 ? kSeveralRight : "with no answer";
  } else {
    set_shuffled(question.record, choices, right.front(), seed);
  }
}

}  // namespace

void read_answers(QuestionRow& question, const Columns& columns, const RowLayout& layout,
                  const std::optional<std::string>& label) {
  Record& row = question.record;
  const auto own_column = std::ranges::find_first_of(columns.choices, columns.keys);
  const Json listed = columns.choices.empty() ? Json() : take_list(row, columns.choices);
  const bool is_open = listed.empty() && columns.wrong.empty();
  GivenKey given = label ? GivenKey{.value = *label} : find_key(row, columns, is_open);
  if (is_open) {
    read_without_choices(question, columns, layout, std::move(given));
    return;
  }

  Choices choices =
      listed.empty() ? right_then_wrong(row, columns, given.value) : read_choices(row, listed);
  if (own_column != columns.choices.end())
    choices.right = {static_cast<std::size_t>(own_column - columns.choices.begin())};
  if (choices.right && (given.value.is_null() || listed.empty())) {
    row.fields.erase(given.column);
    take_marked_choice(question, choices, *choices.right, layout.seed);
    return;
  }
  if (columns.known != nullptr) {
    const std::string_view filler = columns.known->filler;
    while (!filler.empty() && choices.texts.size() > 2 && choices.texts.back() == filler)
      choices.texts.pop_back();
    if (std::ranges::count(choices.texts, "") > 0) question.skipped = "with an empty choice";
    if (!question.skipped.empty()) return;
  }
  check_choices(row, choices.texts);
  if (is_blank(given.value)) {
    if (!layout.columns.contains("answer")) note_unused_key(question, choices);
  } else {
    note_key(question, std::move(given), choices, columns, layout);
  }
  auto unmarked = without_marks(choices.texts);
  question.may_be_marked = unmarked && !unmarked->is_sure;
  row.fields.erase("answerKey");
  row.fields["choices"] = unmarked && unmarked->is_sure ? unmarked->texts : choices.texts;
  row.fields["answer"] = nullptr;
}

}  // namespace kgprobe
