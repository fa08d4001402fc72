#include "kgprobe/dataset/layouts.h"

#include <fmt/format.h>

#include <algorithm>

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
  if (texts.size() < 2) {
    record.reject(
        fmt::format("the question has {}; give it two or more", counted(texts.size(), "choice")));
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

}  // namespace

void normalise_layout(Record& record) {
  lift_question(record);
  if (record.has("base") && !record.has("choices")) return;
  if (!record.has("base") && trim(record.question()).empty()) {
    record.reject("`question` is empty; fill it or remove the line");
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
