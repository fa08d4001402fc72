#include "kgprobe/dataset/layouts.h"

#include <fmt/format.h>

#include <algorithm>

#include "dataset/context_layouts.h"
#include "dataset/rows.h"
#include "kgprobe/base/limits.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

struct LabelledChoices {
  std::vector<std::string> texts;
  std::vector<std::string> labels;
};

// Labels and numeric choices are often written without quotes.
std::string scalar_text(const Record& record, const Json& value, std::string_view what) {
  if (value.is_string()) return value;
  if (value.is_number()) return value.dump();
  record.reject(fmt::format("{} is {}; write it as a string", what,
                            value.is_null() ? "missing" : "not text"));
}

// AI2 nests the stem and the choices under `question`; Hugging Face's OpenBookQA renames the stem.
void lift_question(Record& record) {
  Json& fields = record.fields;
  if (member(fields, "question").is_object()) {
    const Json nested = fields.at("question");
    if (!nested.contains("stem")) record.reject("the field `question.stem` is missing; add it");
    for (const auto& [key, value] : nested.items())
      fields[key == "stem" ? "question" : key] = value;
  } else if (!record.has("question") && record.has("question_stem")) {
    Json stem = fields.at("question_stem");
    fields.erase("question_stem");
    fields["question"] = std::move(stem);
  } else if (const Json& wordings = member(fields, "paraphrases");
             !record.has("question") && !record.has("of") && wordings.is_array() &&
             !wordings.empty()) {
    Json first = wordings.front();
    fields["question"] = std::move(first);
  }
}

LabelledChoices read_choices(const Record& record) {
  const Json& given = record.require("choices");
  const bool in_columns = given.is_object();
  const Json& texts = in_columns ? member(given, "text") : given;
  const Json& labels = member(given, "label");
  if (!texts.is_array()) record.reject_field(in_columns ? "choices.text" : "choices", "a list");
  if (!labels.is_null() && (!labels.is_array() || labels.size() != texts.size())) {
    record.reject_field("choices.label", "a list as long as `choices.text`");
  }
  if (texts.size() < 2 || texts.size() > kMostChoices) {
    record.reject(fmt::format("the question has {}; give it two or more, and at most {}",
                              counted(texts.size(), "choice"), kMostChoices));
  }

  LabelledChoices choices;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const Json& text = texts[i].is_object() ? member(texts[i], "text") : texts[i];
    const Json& label = labels.is_array() ? labels[i] : member(texts[i], "label");
    const std::string name = fmt::format("choice {}", i + 1);
    choices.texts.push_back(scalar_text(record, text, "the text of " + name));
    choices.labels.push_back(label.is_null() ? choice_label(i)
                                             : scalar_text(record, label, "the label of " + name));
    if (trim(choices.texts.back()).empty()) record.reject(name + " is empty; fill it or remove it");
  }
  return choices;
}

std::optional<std::size_t> find_label(const Record& record, const LabelledChoices& choices,
                                      std::string_view key) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < choices.labels.size(); ++i) {
    if (ascii_lower(trim(choices.labels[i])) != ascii_lower(trim(key))) continue;
    if (found) record.reject(fmt::format("two choices have the label \"{}\"; relabel one", key));
    found = i;
  }
  return found;
}

std::optional<std::size_t> read_answer_key(const Record& record, const LabelledChoices& choices) {
  const std::string key = scalar_text(record, record.require("answerKey"), "`answerKey`");
  if (trim(key).empty()) return std::nullopt;
  if (const auto index = find_label(record, choices, key)) return index;
  record.reject(
      fmt::format("the answer key \"{}\" is not among the labels {}; correct it or "
                  "remove it",
                  key, join(choices.labels, ", ")));
}

// `answer` is an index, but a label or a choice's text is taken where it can mean only one thing.
std::optional<std::size_t> read_answer(const Record& record, const LabelledChoices& choices) {
  if (!member(record.fields, "answer").is_string()) return record.answer(choices.texts.size());
  const std::string key = record.text("answer");
  if (trim(key).empty()) return std::nullopt;
  const auto by_label = find_label(record, choices, key);
  const auto by_text = std::ranges::find(choices.texts, key);
  if (by_text == choices.texts.end()) {
    if (by_label) return by_label;
  } else if (const auto number = parse_number(key);
             (!by_label || choices.texts[*by_label] == key) &&
             (!number || *number > static_cast<double>(choices.texts.size()))) {
    return by_text - choices.texts.begin();
  }
  record.reject(
      fmt::format("`answer` is \"{}\", which does not single out a choice; give the "
                  "choice's index, from 0 and without quotes",
                  key));
}

// With no choices, a text in `answer` is an open question's. A lone letter is more likely the key
// to choices that have some other name.
void read_open_answers(Record& record) {
  const Json& key = member(record.fields, "answer");
  const bool is_letter = key.is_string() && key.get<std::string>().size() == 1 &&
                         !parse_number(key.get<std::string>());
  const bool is_text =
      (key.is_string() && (!is_letter || record.has("contexts"))) || key.is_array();
  if (!record.has("answers") && !is_text) {
    record.reject(
        "the field `choices` is missing; add it, or `answers` for an open question, or name the "
        "columns with `columns`");
  }
  const Json& given = record.has("answers") ? record.fields.at("answers") : key;
  std::vector<std::string> answers;
  for (const Json& answer : given.is_object() ? member(given, "text") : given) {
    const std::string text = scalar_text(record, answer, "an accepted answer");
    if (!trim(text).empty()) answers.push_back(text);
  }
  if (answers.empty())
    record.reject("the question has neither choices nor an accepted answer; add some");
  record.fields.erase("answer");
  record.fields["answers"] = answers;
}

}  // namespace

void normalise_layout(Record& record) {
  lift_contexts(record);
  lift_question(record);
  const bool has_results = record.has("base") || member(record.fields, "samples").is_object() ||
                           member(record.fields, "status").is_object();
  if (has_results && !record.has("choices")) return;
  if (!has_results && trim(record.question()).empty()) {
    record.reject("`question` is empty; fill it or remove the line");
  }
  if (!record.has("choices") && member(record.fields, "options").is_array())
    rename_columns(record, {{"choices", {"options"}}});
  if (!record.has("choices")) {
    read_open_answers(record);
    return;
  }

  const LabelledChoices choices = read_choices(record);
  auto answer = read_answer(record, choices);
  if (record.has("answerKey")) {
    const auto keyed = read_answer_key(record, choices);
    if (answer && keyed && answer != keyed) {
      record.reject("`answer` and `answerKey` name different choices; keep one");
    }
    if (keyed) answer = keyed;
  }
  record.fields.erase("answerKey");
  record.fields["choices"] = choices.texts;
  record.fields["answer"] = value_or_null(answer);
  record.fields["twins"] = find_twins(choices.texts);
}

}  // namespace kgprobe
