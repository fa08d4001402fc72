#include <algorithm>

#include "base/strings.h"
#include "dataset/question_row.h"
#include "dataset/row_fields.h"

namespace kgprobe {
namespace {

// From lists at any depth, SQuAD's objects and TriviaQA's.
void collect_answers(const Record& row, const Json& given, Names& answers) {
  if (given.is_object()) {
    if (!given.contains("text") && !given.contains("value") && !given.contains("aliases"))
      row.reject("an accepted answer has no `text`; write it as a string");
    for (const char* key : {"text", "value", "aliases"})
      collect_answers(row, member(given, key), answers);
  } else if (given.is_array()) {
    for (const Json& item : given) collect_answers(row, item, answers);
  } else if (!is_blank(given)) {
    answers.push_back(given.is_string() ? given.get<std::string>()
                                        : scalar_text(row, given, "an accepted answer"));
  }
}

bool is_letter_key(const std::string& key) { return key.size() == 1 && !parse_number(key); }

// Where the choices would be, if the answer is really a key. Empty if no one column stands out.
std::optional<std::string> unread_choices(const Record& row, const Columns& columns,
                                          const std::string& answer) {
  const std::size_t place = as_count(parse_number(answer).value_or(-1)).value_or(SIZE_MAX);
  std::size_t texts = 0;
  for (const auto& [name, value] : row.fields.get_ref<const Json::object_t&>()) {
    constexpr std::array kOwn = {
        "id",       "question", "dataset",        "variant",     "title",
        "role",     "context",  "contexts",       "paraphrases", "distractors",
        "passages", "response", "counter_answers"};
    if (std::ranges::count(kOwn, name) > 0 || std::ranges::count(columns.passages, name) > 0)
      continue;
    const Json list = value.is_structured() ? Json() : unpacked(value);
    const Json& items = value.is_structured() ? value : list;
    if (items.is_structured() && items.size() > 1 && std::ranges::all_of(items, &Json::is_string) &&
        (place <= items.size() || std::ranges::count(items, Json(answer)) > 0)) {
      return "";
    }
    if (value == answer) return name;
    if (value.is_string()) ++texts;
  }
  const bool is_place = texts > 1 && place <= texts;
  const bool has_context = row.has("context") || row.has("contexts");
  return is_place || (is_letter_key(answer) && !has_context) ? std::optional("") : std::nullopt;
}

}  // namespace

void read_open_answers(QuestionRow& question, const Columns& columns, const RowLayout& layout,
                       const Json& given) {
  Record& row = question.record;
  Names answers;
  collect_answers(row, given, answers);
  // A retrieval system's log needs no key.
  const bool is_logged = !given.is_structured() && columns.choices.empty() &&
                         (!columns.passages.empty() || row.has("contexts") || row.has("response"));
  if (answers.empty() && (layout.keeps_passages || is_logged)) {
    for (const char* field : {"answer", "answers"}) row.fields.erase(field);
    return;
  }
  if (answers.empty() && given.is_structured()) {
    question.skipped = "with no answer";
    return;
  }
  const bool is_key = answers.size() == 1 && !given.is_structured() && columns.answers.empty();
  if (answers.empty() && (!columns.keys.empty() || !columns.answers.empty()))
    row.reject("the question has neither choices nor an accepted answer; add some");
  if (answers.empty() || (is_key && !columns.choices.empty() && is_letter_key(answers[0]))) {
    row.reject(
        "the field `choices` is missing; add it, or `answers` for an open question, or name the "
        "columns with `columns`");
  }
  row.fields.erase("answer");
  if (is_key) question.unread_choices = unread_choices(row, columns, answers[0]);
  row.fields["answers"] = answers;
}

}  // namespace kgprobe
