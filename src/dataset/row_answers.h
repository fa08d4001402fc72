#pragma once

#include "dataset/question_row.h"

namespace kgprobe {

/// Gives the record its `choices` and notes its key, or else the `answers` of an open question.
void read_answers(QuestionRow& question, const Columns& columns, const RowLayout& layout,
                  const std::optional<std::string>& label);

/// For a row that has no choices. `given` is its key or its list of answers.
void read_open_answers(QuestionRow& question, const Columns& columns, const Json& given);

}  // namespace kgprobe
