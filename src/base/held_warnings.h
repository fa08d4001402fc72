#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kgprobe {

/// The warnings about a record that is worked on ahead of its turn. Releasing them in the records'
/// order gives what one thread would have said. Those never released are never given.
class HeldWarnings {
 public:
  /// Runs `work`, and holds what this thread passes meanwhile to `warn_in_turn` or to a Notices,
  /// which must last until the release. Threads may thus share one Notices.
  void hold_during(const std::function<void()>& work);
  void release();

  /// Calls `warn` at the release if this thread is holding warnings, and otherwise now.
  static void in_turn(std::function<void()> warn);

 private:
  std::vector<std::function<void()>> held_;
};

/// As log_warning, for a warning about a record.
void warn_in_turn(std::string message);

}  // namespace kgprobe
