#pragma once

#include <map>

#include "model/precision_error.h"
#include "model/runtime.h"

namespace kgprobe {

/// Keeps a seeded sample of the prompts that a stage puts to a model in a lower precision, and in
/// the end scores those in float32. The sample does not depend on their order, or on what was
/// cached.
class PrecisionCheck {
 public:
  explicit PrecisionCheck(Runtime& runtime);

  bool is_needed() const { return is_needed_; }
  /// `scores` are sums, or with `takes_mean` means, over each target's tokens. Without them, the
  /// request is scored if it stays in the sample. Thread-safe.
  void offer(const ScoreRequest& request, const Logprobs& scores = {}, bool takes_mean = false);
  /// First lets the runtime finish, unless the float32 scores are all cached. Its model stays
  /// loaded.
  PrecisionError measure();

 private:
  struct Checked {
    ScoreRequest request;
    Logprobs scores;
    bool takes_mean = false;
  };

  void add_missing_scores();
  PrecisionError rescore() const;

  Runtime* runtime_;
  bool is_needed_;
  std::mutex mutex_;
  std::map<Hash128, Checked> sample_;  ///< Those with the lowest seeded hashes.
};

}  // namespace kgprobe
