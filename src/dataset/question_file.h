#pragma once

#include <deque>
#include <map>
#include <set>

#include "dataset/held_records.h"
#include "dataset/question_row.h"

namespace kgprobe {

/// NAME-labels.lst, as PIQA and SIQA have it. Empty if the file has none beside it.
Path labels_beside(const Path& questions);

/// Makes the decisions that need a whole file: how it writes its keys, whether its choices carry
/// their letters, and whether its questions are really open.
class QuestionFile {
 public:
  QuestionFile(const RecordFile& file, std::size_t limit);

  /// Past the limit, only while further rows could change how those within it are read.
  bool wants_rows() const;
  void add(Record row);
  std::size_t size() const { return held_.size(); }
  /// Call it after the last row.
  void decide();

  struct Question {
    Record record;
    bool has_own_id = false;
  };
  std::optional<Question> next();

 private:
  std::optional<std::string> next_label(const Record& row);
  void tally(const QuestionRow& row);
  bool may_have_unread_choices() const;
  void report() const;

  struct Pending {
    std::optional<AnswerKey> key;
    const std::string* loose_column = nullptr;
    bool may_be_marked = false;
    bool has_own_id = false;
  };

  RecordFile file_;
  std::string name_;
  std::size_t limit_;
  ColumnFinder finder_;
  std::optional<LineReader> labels_;
  HeldRecords held_;
  std::deque<Pending> pending_;
  std::size_t rows_ = 0;
  std::map<std::string_view, std::size_t> skipped_;

  KeyTally keys_;
  std::set<std::string> loose_columns_;
  std::optional<std::string> unused_column_;

  std::size_t with_choices_ = 0;
  std::size_t marked_ = 0;
  bool holds_marked_ = false;
  bool has_context_ = false;

  std::string first_open_;
  bool is_surely_open_ = false;
  std::set<std::string> choice_columns_;
};

}  // namespace kgprobe
