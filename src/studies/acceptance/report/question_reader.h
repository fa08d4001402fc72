#pragma once

#include <map>
#include <set>

#include "base/json_line.h"
#include "base/log.h"
#include "dataset/record.h"
#include "studies/acceptance/report/question_result.h"

namespace kgprobe {

/// Reads records that `intervene` has written. It needs no question, choice or statement text.
class QuestionReader {
 public:
  explicit QuestionReader(Reanalysis reanalysis) : reanalysis_(reanalysis) {}
  QuestionReader(const QuestionReader&) = delete;
  QuestionReader& operator=(const QuestionReader&) = delete;

  QuestionDetail read(const Record& record);

 private:
  const Condition* condition_named(const Record& record, const std::string& name);
  void add_outcome(const Record& record, const Condition& condition, const std::string& name,
                   ConditionScores& scores, QuestionDetail& detail);

  Reanalysis reanalysis_;
  // The results point into these, since millions of them share a few values.
  std::map<std::string, std::optional<Condition>> conditions_;
  std::set<std::string> texts_;
  Notices notices_;
};

}  // namespace kgprobe
