#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "kgprobe/model/scorer.h"

namespace kgprobe {

/// Halves a batch that does not fit in a device's memory, and keeps later ones that small.
/// Thread-safe.
class BatchSplitter {
 public:
  /// Returns nothing if memory ran out.
  using Attempt =
      std::function<std::optional<std::vector<Logprobs>>(std::span<const ScoreRequest>)>;

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch, const Attempt& attempt);

 private:
  std::atomic<std::size_t> most_requests_ = SIZE_MAX;
};

}  // namespace kgprobe
