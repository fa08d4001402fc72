#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/model/model.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

struct PromptScores {
  Logprobs logprobs{};
  UnlistedLetters unlisted{};
  std::string unmeasured{};  ///< If set, why a server gave no scores.
};

/// What one record needs from the model, in rounds that may depend on the scores so far. Its
/// calls come one at a time, from any thread.
class ScoringTask {
 public:
  virtual ~ScoringTask() = default;

  /// Empty when there is nothing more to score.
  virtual std::vector<ScoreRequest> next_round() = 0;
  /// Whether each score is divided by its target's number of tokens.
  virtual bool takes_mean() const = 0;
  virtual void take_scores(std::vector<PromptScores> scores) = 0;
  virtual void finish(Record& record) = 0;
};

/// Runs on any thread, beside those of other records, with its warnings held until their turn.
using TaskMaker = std::function<std::unique_ptr<ScoringTask>()>;
/// Sees the records in order, on one thread, and so should leave what it can to the maker. The
/// record outlives the maker.
using TaskPlanner = std::function<TaskMaker(const Record&)>;

/// Scores each record's task. It reads ahead, so that batches fill across questions, but only a
/// little, so that memory stays flat; records, warnings and errors come in the records' order. In a
/// lower precision, the last one gets the stage's PrecisionError as `check_field`.
RecordStream score_tasks(RecordStream input, const Model& model, ScoreQueue& queue,
                         std::string check_field, TaskPlanner plan);

}  // namespace kgprobe
