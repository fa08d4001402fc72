#include "model/token_budget.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace kgprobe {

std::size_t TokenBudget::limit() const {
  const std::scoped_lock lock(mutex_);
  return limit_;
}

void TokenBudget::note_failure(std::size_t tokens) {
  const std::scoped_lock lock(mutex_);
  // Never upwards, so two workers that fail together count as one.
  limit_ = std::min(limit_, std::max<std::size_t>(tokens / 2, 1));
  succeeded_ = 0;
  if (std::exchange(has_climbed_, false)) patience_ *= 2;
  if (!std::exchange(has_warned_, true))
    log_warning("the GPU ran out of memory; batches are smaller until there is room again");
}

void TokenBudget::note_success(std::size_t tokens) {
  const std::scoped_lock lock(mutex_);
  if (limit_ >= planned_) return;
  succeeded_ += tokens;
  if (succeeded_ / patience_ < limit_) return;
  limit_ = std::min(2 * limit_, planned_);
  succeeded_ = 0;
  has_climbed_ = true;
}

}  // namespace kgprobe
