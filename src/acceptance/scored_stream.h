#pragma once

#include <functional>
#include <vector>

#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

/// What one record needs from the model.
struct ScoringTask {
  std::vector<ScoreRequest> requests;
  bool takes_mean = false;  ///< Divides each score by its target's number of tokens.
  std::function<void(Record&, const std::vector<Logprobs>&)> finish;
};

/// Scores each record's task. It reads ahead, so that batches fill across questions, but only a
/// little, so that memory stays flat; records come out in their order.
RecordStream score_tasks(RecordStream input, ScoreQueue& queue,
                         std::function<ScoringTask(const Record&)> plan);

}  // namespace kgprobe
