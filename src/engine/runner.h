#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "dataset/record_stream.h"
#include "model/precision_check.h"

// Drives every stage that works on one record at a time. It reads ahead, so that a model's batches
// fill across questions, but only a little, so that memory stays flat. Records, warnings and errors
// come in the records' order.
namespace kgprobe {

struct PromptScores {
  Logprobs logprobs{};
  UnlistedLetters unlisted{};
  std::string unmeasured{};  ///< If set, why a server gave no scores.
};

/// What a stage could not do for one record, each in a few words. They are counted at its end.
using Shortfalls = std::vector<std::string>;

/// One record's work: rounds of scores, which may depend on those so far, and then its result. Its
/// calls come one at a time, from any thread.
class Task {
 public:
  virtual ~Task() = default;

  /// Empty when there is nothing more to score.
  virtual std::vector<ScoreRequest> next_round() { return {}; }
  /// Whether each score is divided by its target's number of tokens.
  virtual bool takes_mean() const { return false; }
  virtual void take_scores(std::vector<PromptScores>&& /*scores*/) {}
  virtual void finish(Record& record, Shortfalls& shortfalls) = 0;
};

/// Runs on any thread, beside those of other records, with its warnings held until their turn.
using TaskMaker = std::function<std::unique_ptr<Task>()>;
/// Sees the records in order, on one thread, and so should leave what it can to the maker. The
/// record outlives the maker.
using TaskPlanner = std::function<TaskMaker(const Record&)>;

struct StageWork {
  std::string name;
  Runtime* scorer = nullptr;  ///< Takes the tasks' rounds.
  /// With no scorer: how many tasks run at once, as they may each wait for a model.
  std::size_t at_once = 1;
  /// If it is needed, the last record gets its result as `check_field`.
  std::shared_ptr<PrecisionCheck> check{};
  const Field<PrecisionError>* check_field = nullptr;
};

inline StageWork scored_by(Runtime& runtime, std::string name,
                           const Field<PrecisionError>& check_field) {
  return {.name = std::move(name),
          .scorer = &runtime,
          .check = std::make_shared<PrecisionCheck>(runtime),
          .check_field = &check_field};
}

RecordStream run_tasks(RecordStream input, StageWork work, TaskPlanner plan);

/// A task with no rounds. Several threads may call it at once.
using RecordChange = std::function<void(Record&, Shortfalls&)>;
TaskMaker changing(RecordChange change);
RecordStream change_records(RecordStream input, StageWork work, RecordChange change);

}  // namespace kgprobe
