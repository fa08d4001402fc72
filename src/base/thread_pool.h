#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace kgprobe {

/// Starts tasks in the order given. Thread-safe.
class ThreadPool {
 public:
  /// `threads` counts the one that calls `wait`, so a pool of one starts none.
  explicit ThreadPool(std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Finishes the tasks under way, and drops the rest.
  ~ThreadPool();

  std::size_t threads() const { return helpers_.size() + 1; }

  std::future<void> post(std::function<void()> task);
  /// Runs tasks that no thread has started, until this one is done.
  void wait(const std::future<void>& task);

 private:
  void run_oldest(std::unique_lock<std::mutex>& lock);
  void help();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
};

/// Whether `get` would return at once.
template <typename Future>
bool is_done(const Future& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace kgprobe
