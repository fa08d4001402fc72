#pragma once

#include <optional>
#include <string>

#include "dataset/answer_keys.h"
#include "dataset/columns.h"

namespace kgprobe {

/// A row in kgprobe's fields, but for what only the whole file can decide.
struct QuestionRow {
  Record record;
  std::string_view skipped{};  ///< Why it cannot be asked, as in "with no answer".
  bool has_own_id = false;

  std::optional<AnswerKey> key{};  ///< The record's `answer` is null until this is read.
  std::string written_key{};
  std::string loose_column{};   ///< Holds the key, unless it proves to be the user's own field.
  std::string unused_column{};  ///< Would fit as the key that it lacks.
  bool may_be_marked = false;   ///< Its choices start with what may be their letters.

  /// For an open question whose answer looks like a key: the column that seems to hold the choices.
  std::optional<std::string> unread_choices{};
};

/// `label` is its key from a file of labels, if it has one.
QuestionRow read_question_row(Record row, ColumnFinder& finder,
                              const std::optional<std::string>& label);

/// Gives the record its `choices` and notes its key, or else the `answers` of an open question.
void read_answers(QuestionRow& question, const Columns& columns, const RowLayout& layout,
                  const std::optional<std::string>& label);

/// For a row that has no choices. `given` is its key or its list of answers.
void read_open_answers(QuestionRow& question, const Columns& columns, const RowLayout& layout,
                       const Json& given);

}  // namespace kgprobe
