#include "model/kernels/spare_cores.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace kgprobe {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
thread_local SpareCores* lender = nullptr;

// A decoding step's operations take less time than waking a thread does, so it stays awake a
// little.
template <typename IsOver>
std::unique_lock<std::mutex> wait_eagerly(std::mutex& mutex, std::condition_variable& signal,
                                          const IsOver& is_over) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  std::unique_lock lock(mutex, std::defer_lock);
  while (!(is_over() && lock.try_lock()) && std::chrono::steady_clock::now() < end) hwy::Pause();
  if (!lock) lock.lock();
  signal.wait(lock, is_over);
  return lock;
}

}  // namespace

struct SpareCores::Work {
  Task task;
  std::size_t count;
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> helpers = 0;  // Changes under the lock.
  std::atomic_flag has_failed{};
  std::exception_ptr failure{};

  bool run_next() {
    const std::size_t index = next++;
    try {
      if (index < count) task(index);
    } catch (...) {
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
    return index < count;
  }
};

SpareCores::~SpareCores() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

SpareCores::Pass::Pass(SpareCores& cores) {
  lender = &cores;
  ++cores.passes_;
}

SpareCores::Pass::~Pass() { --std::exchange(lender, nullptr)->passes_; }

void SpareCores::share(Work& work) {
  std::unique_lock lock(mutex_);
  while (helpers_.size() + 1 < cores_)
    helpers_.emplace_back(&SpareCores::help, this, helpers_.size());
  open_.push_back(&work);
  ++posts_;
  lock.unlock();
  posted_.notify_all();

  lender = nullptr;
  while (work.run_next()) {
  }
  lender = this;
  wait_eagerly(mutex_, left_, [&] { return work.helpers == 0; }).swap(lock);
  std::erase(open_, &work);
  if (work.failure) std::rethrow_exception(work.failure);
}

void SpareCores::help(std::size_t helper) {
  const c10::InferenceMode no_gradients;
  at::internal::lazy_init_num_threads();
  for (std::size_t seen = 0;;) {
    std::unique_lock lock = wait_eagerly(
        mutex_, posted_, [&] { return stopping_ || (posts_ != seen && is_spare(helper)); });
    if (stopping_) return;
    // The work with the fewest helpers, of those that have a task left.
    const auto chosen = std::ranges::min_element(open_, {}, [](const Work* work) {
      return work->next < work->count ? work->helpers.load() : SIZE_MAX;
    });
    if (chosen == open_.end() || (*chosen)->next >= (*chosen)->count) {
      seen = posts_;
      continue;
    }
    Work& work = **chosen;
    ++work.helpers;
    lock.unlock();
    while (is_spare(helper) && work.run_next()) {
    }
    wait_eagerly(mutex_, left_, [] { return true; }).swap(lock);
    if (--work.helpers == 0) left_.notify_all();
  }
}

std::size_t threads_at_hand() {
  if (lender == nullptr) return 1;
  const std::size_t passes = lender->passes_;
  return (lender->cores_ + passes - 1) / passes;
}

void in_parallel(std::size_t count, Task task) {
  if (count > 1 && threads_at_hand() > 1) {
    SpareCores::Work work{task, count};
    lender->share(work);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) task(index);
}

}  // namespace kgprobe
