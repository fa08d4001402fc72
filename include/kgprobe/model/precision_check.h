#pragma once

#include <map>

#include "kgprobe/model/model.h"
#include "kgprobe/model/precision_error.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

/// Keeps a seeded sample of the prompts that a stage scores in a lower precision, and in the end
/// scores those in float32. The sample does not depend on their order, or on what was cached.
class PrecisionCheck {
 public:
  /// Both must outlive the check.
  PrecisionCheck(const Model& model, ScoreQueue& queue) : model_(&model), queue_(&queue) {}

  bool is_needed() const { return is_lower_precision(model_->dtype()); }
  /// `scores` are sums, or with `takes_mean` means, over each target's tokens.
  void offer(const ScoreRequest& request, const Logprobs& scores, bool takes_mean);
  /// First lets the queue finish, unless the float32 scores are all cached. Its model stays loaded.
  PrecisionError measure() const;

 private:
  struct Sampled {
    ScoreRequest request;
    Logprobs scores;
    bool takes_mean = false;
  };

  PrecisionError rescore() const;

  const Model* model_;
  ScoreQueue* queue_;
  std::map<Hash128, Sampled> sample_;  ///< Those with the lowest seeded hashes.
};

}  // namespace kgprobe
