#pragma once

#include <map>
#include <set>
#include <span>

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

// What is computed from one question's statement scores.
/// One distribution from the `drawn` statements, of which there is at least one. With a
/// `noise_share`, the noise together has that weight, however much of it was drawn.
std::vector<double> aggregate(std::span<const ScoredStatement> statements,
                              std::span<const std::size_t> drawn, Aggregation aggregation,
                              std::optional<double> noise_share);

/// The features' values point into `names`.
std::vector<FeatureMeans> means_by_feature(const QuestionDetail& detail,
                                           std::set<std::string>& names);

/// As QuestionResult::conflict.
double largest_conflict(const QuestionDetail& detail);

}  // namespace kgprobe
