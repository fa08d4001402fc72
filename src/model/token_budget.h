#pragma once

#include <cstddef>
#include <mutex>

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

}  // namespace kgprobe
