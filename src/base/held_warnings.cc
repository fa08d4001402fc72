#include "base/held_warnings.h"

#include <utility>

#include "base/log.h"

namespace kgprobe {
namespace {

thread_local HeldWarnings* current_holder = nullptr;

}  // namespace

void HeldWarnings::hold_during(const std::function<void()>& work) {
  HeldWarnings* const outer = std::exchange(current_holder, this);
  try {
    work();
  } catch (...) {
    current_holder = outer;
    throw;
  }
  current_holder = outer;
}

// A later stage may be reading this one's records ahead of their turn too.
void HeldWarnings::release() {
  for (auto& warn : std::exchange(held_, {})) in_turn(std::move(warn));
}

void HeldWarnings::in_turn(std::function<void()> warn) {
  if (current_holder != nullptr) {
    current_holder->held_.push_back(std::move(warn));
  } else {
    warn();
  }
}

void warn_in_turn(std::string message) {
  HeldWarnings::in_turn([message = std::move(message)] { log_warning(message); });
}

}  // namespace kgprobe
