#include "dataset/question_row.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "dataset/known_layouts.h"
#include "dataset/row_fields.h"

namespace kgprobe {
namespace {

// AI2 nests the stem and the choices under `question`.
void lift_stem(Record& row) {
  if (!row["question"].is_object()) return;
  const Json nested = row.fields.at("question");
  if (!nested.contains("stem") && !nested.contains("text"))
    row.reject("the field `question.stem` is missing; add it");
  for (const auto& [key, value] : nested.items())
    row.fields[key == "stem" || key == "text" ? "question" : key] = value;
}

// A column such as "status" or "model" must not pass for a stage's work.
void set_aside_reserved(Record& row) {
  constexpr std::array kHandWritten = {"evidence", "evidence_total", "concepts", "grounding",
                                       "extraction"};
  for (const std::string& name : names_of(row.fields)) {
    if (!is_reserved_field(name)) continue;
    const Json& value = row.fields.at(name);
    if (std::ranges::count(kHandWritten, name) > 0 && (value.is_structured() || value.is_null()))
      continue;
    Json own = take_field(row, name);
    if (name != "schema" || own != kRecordSchema) row.fields["column_" + name] = std::move(own);
  }
}

void read_question(Record& row, const Columns& columns) {
  if (!columns.wordings.empty()) put_list(row, "paraphrases", columns.wordings);
  if (!columns.distractors.empty()) put_list(row, "distractors", columns.distractors);
  if (!columns.has_question()) {
    row.reject(fmt::format(
        "the field `question` is missing; add it, or name it with `columns` (the row has {})",
        join(names_of(row.fields), ", ").substr(0, 300)));
  }
  Json question = columns.question.empty() ? item_or_null(row.fields.at("paraphrases"), 0)
                                           : row[columns.question];
  if (columns.question != "question") row.fields.erase(columns.question);
  if (!is_blank(question) && !question.is_string())
    question = scalar_text(row, question, "`question`");
  row.fields["question"] = std::move(question);
}

// A column with a context's name may hold a choice's evidence, or a data set's own structure.
bool is_no_context(const std::string& column, const Json& value) {
  if (column == "evidence") return value.is_structured();
  const bool is_text =
      !value.is_structured() || (value.is_array() && std::ranges::all_of(value, &Json::is_string));
  return !is_text && column != "context";
}

void read_own_contexts(Record& row, const Columns& columns) {
  Json contexts = Json::object();
  bool is_lone = true;
  for (const auto& [name, column] : columns.contexts) {
    if (name.empty() && is_no_context(column, row[column])) continue;
    Json text = take_field(row, column);
    is_lone &= name.empty() ? contexts.empty() || is_blank(text) : columns.contexts.size() == 1;
    if (name.empty() && !contexts.empty() && is_blank(text)) continue;
    if (is_blank(text)) text = nullptr;
    const std::string unnamed = contexts.empty() ? "gold" : squeezed(column);
    contexts[name.empty() ? unnamed : name] = std::move(text);
  }
  if (contexts.empty()) return;
  const bool has_sources = columns.known != nullptr && row["sources"].is_array();
  if (is_lone && contexts.contains("gold") && !has_sources) {
    row.fields["context"] = std::move(contexts.front());
    return;
  }
  if (has_sources && contexts.contains("gold") && contexts.at("gold").is_string())
    contexts["gold"] = {{"text", contexts.at("gold")}, {"sources", take_field(row, "sources")}};
  row.fields["contexts"] = std::move(contexts);
}

void lift_known(Record& row, const KnownLayout& known, bool keeps_passages) {
  if (keeps_passages && known.lift_passages != nullptr) {
    known.lift_passages(row);
  } else if (known.lift != nullptr && !row.has("contexts")) {
    known.lift(row);
  }
}

// Beside a list of `contexts`, RAGAS's `answer` is the system's reply.
bool is_keyless_ragas(const Record& row, ColumnFinder& finder) {
  const Columns& columns = finder(row.fields);
  return row.has("answer") && unpacked(row["contexts"]).is_array() && !row.has("response") &&
         finder.layout().columns.empty() && columns.choices.empty() && columns.answers.empty();
}

// A list of contexts is a retriever's, and a table's cell may spell a list.
void lift_passage_fields(Record& row) {
  for (const char* field : {"contexts", "context"}) {
    if (row.has("passages") || !unpacked(row[field]).is_array()) continue;
    Json list = unpacked(take_field(row, field));
    row.fields["passages"] = {{"retrieved", std::move(list)}};
  }
  if (row["response"].is_number()) row.fields["response"] = row["response"].dump();
  if (!row.fields.contains("counter_answers")) return;
  Json answers = Json::array();
  for (const Json& one : unpacked(take_field(row, "counter_answers"))) {
    if (!is_blank(one)) answers.push_back(scalar_text(row, one, "a counter answer"));
  }
  if (!answers.empty()) row.fields["counter_answers"] = std::move(answers);
}

}  // namespace

QuestionRow read_question_row(Record row, ColumnFinder& finder,
                              const std::optional<std::string>& label) {
  lift_stem(row);
  const KnownLayout* const known = finder(row.fields).known;
  const bool keeps_passages = finder.layout().keeps_passages;
  if (known != nullptr) lift_known(row, *known, keeps_passages);
  if (keeps_passages && is_keyless_ragas(row, finder)) lift_old_ragas_passages(row);
  const Columns& columns = finder(row.fields);
  if (!columns.problem.empty()) row.reject(columns.problem);

  QuestionRow question{.record = std::move(row)};
  Record& record = question.record;
  for (const auto& [field, column] : columns.renamed) {
    // Published ids, and those under other names, may be shared by several questions.
    if (field == "id") question.has_own_id = known == nullptr && squeezed(column) == "id";
    if (column != field) rename_field(record, column, field);
  }
  read_question(record, columns);
  if (is_blank(record["question"])) {
    if (known == nullptr) record.reject("`question` is empty; fill it or remove the line");
    question.skipped = "with no question";
    return question;
  }
  read_own_contexts(record, columns);
  if (keeps_passages) lift_passage_fields(record);
  read_answers(question, columns, finder.layout(), label);
  if (!question.skipped.empty()) return question;
  if (!columns.passages.empty()) lift_retrieved(record, columns.passages, keeps_passages);
  if (known != nullptr && !known->role.empty() && !record.has("role"))
    record.fields["role"] = known->role;
  set_aside_reserved(record);
  return question;
}

}  // namespace kgprobe
