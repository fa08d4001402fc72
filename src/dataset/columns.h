#pragma once

#include <string>
#include <vector>

#include "dataset/known_layouts.h"

namespace kgprobe {

using Names = std::vector<std::string>;

/// Which of a row's columns stand for what. Where there are several, the likeliest is first.
struct Columns {
  const KnownLayout* known = nullptr;
  std::string question;
  Names wordings;  ///< "question 1", "question 2", …, or one list of them.
  Names choices;   ///< One list, or a column for each.
  Names wrong;     ///< The same for the choices besides the right one, which the key spells out.
  Names keys;
  std::size_t sure_keys = 0;  ///< The rest of them may be a user's own fields.
  std::optional<KeyStyle> usual_keys;
  Names answers;
  Names distractors;
  Names passages;
  std::vector<std::pair<std::string, std::string>> contexts;  ///< Each name, and its column.
  std::vector<std::pair<std::string, std::string>> renamed;   ///< Other fields, likewise.
  std::string problem;                                        ///< Why no such row can be read.

  bool has_question() const { return !question.empty() || !wordings.empty(); }
};

/// "Answer Key" and "answer_key" are both "answerkey".
std::string squeezed(std::string_view name);

Names names_of(const Json& row);

/// By the layout's `columns`, then by the known layout that fits, and then by their usual names.
Columns find_columns(const Names& names, const RowLayout& layout);

/// The same, worked out once for a series of rows that have the same names.
class ColumnFinder {
 public:
  explicit ColumnFinder(RowLayout layout) : layout_(std::move(layout)) {}
  /// The result lasts until the next call.
  const Columns& operator()(const Json& row);
  const RowLayout& layout() const { return layout_; }

 private:
  RowLayout layout_;
  Names names_;
  Columns columns_;
};

}  // namespace kgprobe
