#pragma once

#include <map>
#include <mutex>

#include "studies/kscope/status_test.h"

namespace kgprobe {

/// Says when further responses to a multiple-choice question cannot matter. Thread-safe.
class EarlyStop {
 public:
  explicit EarlyStop(const StatusOptions& options) : test_(options) {}

  /// Whether the status stays the same however up to `remaining` more responses fall. It tries them
  /// all, and says no if they are too many.
  bool is_settled(const Tally& tally, std::size_t remaining);
  /// How many to draw before it is worth asking again.
  std::size_t next_draws(const Tally& tally, std::size_t remaining);

 private:
  bool survives_extremes(const Tally& tally, std::size_t remaining);

  std::mutex mutex_;
  StatusTest test_;
  std::map<Counts, bool> known_;
};

}  // namespace kgprobe
