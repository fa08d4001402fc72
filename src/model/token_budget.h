#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>

#include "kgprobe/model/scorer.h"

namespace kgprobe {

/// How many tokens one worker may hold on a device. It starts as planned, falls when memory runs
/// out all the same, and climbs back, since what took the memory may have gone. Thread-safe.
class TokenBudget {
 public:
  explicit TokenBudget(std::size_t planned) : planned_(planned), limit_(planned) {}

  std::size_t limit() const;
  /// Work on so many tokens ran out of memory.
  void note_failure(std::size_t tokens);
  void note_success(std::size_t tokens);

 private:
  mutable std::mutex mutex_;
  std::size_t planned_;
  std::size_t limit_;
  std::size_t patience_ = 4;  ///< How many limits' worth must succeed before it doubles.
  std::size_t succeeded_ = 0;
  bool has_climbed_ = false;
  bool has_warned_ = false;
};

struct BatchPart {
  std::span<const ScoreRequest> requests;
  std::size_t prompt_tokens = 0;  ///< A start that neighbours share counts once.
  bool is_last_try = false;       ///< It is one request, which has already run out of memory.
};

/// Returns nothing if memory ran out.
using PartScorer = std::function<std::optional<std::vector<Logprobs>>(const BatchPart&)>;

/// Scores a batch in parts whose tokens, of prompts and targets, are within the budget. Throws
/// OutOfDeviceMemory if a last try fails.
std::vector<Logprobs> score_in_parts(std::span<const ScoreRequest> batch, bool shares_prefixes,
                                     TokenBudget& budget, const PartScorer& score);

}  // namespace kgprobe
