#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "kgprobe/model/sampler.h"

namespace kgprobe {

/// A sampler whose threads take requests from one queue. After an exception in any of them, every
/// call throws it.
class SampleWorkers final : public Sampler {
 public:
  struct Call;
  struct Job {
    const SampleRequest* request = nullptr;
    std::shared_ptr<Call> call;
  };

  /// `work` is one thread's whole life.
  SampleWorkers(std::size_t threads, std::function<void(SampleWorkers&)> work);
  SampleWorkers(const SampleWorkers&) = delete;
  SampleWorkers& operator=(const SampleWorkers&) = delete;
  ~SampleWorkers() override;

  void sample(std::span<const SampleRequest> requests, const Receiver& receive) override;

  /// Further jobs for a worker that has `held` of them: no more than its fair share, and each only
  /// if `admits` it. An idle worker waits, and gets at least one whatever `admits` says.
  /// Returns nothing when the worker must stop.
  std::optional<std::vector<Job>> take(std::size_t held,
                                       const std::function<bool(const SampleRequest&)>& admits);
  /// Waits for a job, and takes with it those next in its call that differ only in their seeds.
  /// `most` is read after the wait.
  std::optional<std::vector<Job>> take_alike(const std::atomic<std::size_t>& most);
  /// Puts unfinished jobs back at the front of the queue.
  void give_back(std::span<const Job> jobs);
  void finish(const Job& job, Reply reply);

 private:
  void run_worker();

  std::function<void(SampleWorkers&)> work_;
  std::size_t thread_count_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_results_;
  std::deque<Job> waiting_;
  std::size_t unfinished_ = 0;
  std::size_t living_;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kgprobe
