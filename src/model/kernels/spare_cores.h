#pragma once

#include <c10/util/FunctionRef.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace kgprobe {

using Task = c10::function_ref<void(std::size_t)>;

/// Lends the cores of idle workers to those in a forward pass. A batch for each core needs no
/// waiting, and so is the fastest way; this serves a lone prompt, a run's last batches, and
/// sampling.
class SpareCores {
 public:
  explicit SpareCores(std::size_t cores) : cores_(cores) {}
  SpareCores(const SpareCores&) = delete;
  SpareCores& operator=(const SpareCores&) = delete;
  ~SpareCores();

  /// While it lasts, this thread takes up a core, and its `in_parallel` may borrow the spare ones.
  class Pass {
   public:
    explicit Pass(SpareCores& cores);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();
  };

 private:
  struct Work;
  friend std::size_t threads_at_hand();
  friend void in_parallel(std::size_t count, Task task);

  void share(Work& work);
  void help(std::size_t helper);
  bool is_spare(std::size_t helper) const { return passes_ + helper < cores_; }

  std::size_t cores_;
  std::atomic<std::size_t> passes_ = 0;
  std::atomic<std::size_t> posts_ = 0;  ///< Changes under the lock, as does the next.
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Work*> open_;
  std::vector<std::thread> helpers_;
};

/// How many `in_parallel` may expect. It is 1 outside a pass, and within a task.
std::size_t threads_at_hand();

/// Runs the task for each index below the count, and starts them in order.
void in_parallel(std::size_t count, Task task);

}  // namespace kgprobe
