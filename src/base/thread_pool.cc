#include "base/thread_pool.h"

#include <system_error>
#include <utility>

namespace kgprobe {

ThreadPool::ThreadPool(std::size_t threads) {
  try {
    while (helpers_.size() + 1 < threads) helpers_.emplace_back([this] { help(); });
  } catch (const std::system_error&) {
    return;  // Under a limit on threads, fewer do the same work.
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

std::future<void> ThreadPool::post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  std::future<void> done = tasks_.emplace_back(std::move(task)).get_future();
  lock.unlock();
  posted_.notify_one();
  return done;
}

void ThreadPool::wait(const std::future<void>& task) {
  std::unique_lock lock(mutex_);
  while (!tasks_.empty() && !is_done(task)) run_oldest(lock);
  lock.unlock();
  task.wait();
}

void ThreadPool::run_oldest(std::unique_lock<std::mutex>& lock) {
  std::packaged_task<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  lock.unlock();
  task();
  lock.lock();
}

void ThreadPool::help() {
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    run_oldest(lock);
  }
}

}  // namespace kgprobe
