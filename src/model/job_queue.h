#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace kgprobe {

/// Jobs that wait for a model's worker threads, which take them in batches. What makes a batch is
/// up to the derived class, as scores and replies differ in that. Once one thread fails, all stop.
template <typename Job>
class JobQueue {
 protected:
  /// `work` is one thread's whole life.
  void start(std::size_t threads, const std::function<void()>& work) {
    const std::scoped_lock lock(mutex_);
    for (; living_ < threads; ++living_) threads_.emplace_back([this, work] { live(work); });
  }

  /// The batches under way are finished. The derived class's destructor must call it.
  void stop() {
    std::unique_lock lock(mutex_);
    halt(nullptr);
    lock.unlock();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Waits until `is_ready`, and then takes jobs from the front for as long as `admits` them, given
  /// those taken. Both are called under the lock. Returns nothing when the worker must stop.
  std::optional<std::vector<Job>> take_jobs(std::unique_lock<std::mutex>& lock,
                                            const auto& is_ready, const auto& admits) {
    has_work_.wait(lock, [&] { return stopping_ || is_ready(); });
    if (stopping_) return std::nullopt;
    std::vector<Job> jobs;
    for (; !waiting_.empty() && admits(waiting_.front(), jobs); waiting_.pop_front())
      jobs.push_back(std::move(waiting_.front()));
    return jobs;
  }

  /// Under the lock. The first failure is kept.
  void halt(const std::exception_ptr& failure) {
    if (!failure_) failure_ = failure;
    stopping_ = true;
    has_work_.notify_all();
    moved_on_.notify_all();
  }

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable moved_on_;  ///< For those who wait for room, results or the end.
  std::deque<Job> waiting_;
  std::exception_ptr failure_;
  std::size_t living_ = 0;

 private:
  void live(const std::function<void()>& work) {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    --living_;
    halt(failure);
  }

  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kgprobe
