#pragma once

#include "kgprobe/model/model.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

/// One model's queue, with its cache and its progress bar.
class ScoringJob {
 public:
  /// The model must outlive the job.
  ScoringJob(const Model& model, const std::optional<Path>& cache_folder);

  ScoreQueue& queue() { return queue_; }
  /// Logs how many prompts were scored and how many were not new, and returns the same.
  ProgressState finish() const;

 private:
  const Model* model_;
  ScoreCache cache_;
  Progress progress_;
  ScoreQueue queue_;
};

}  // namespace kgprobe
