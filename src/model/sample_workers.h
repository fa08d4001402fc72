#pragma once

#include <atomic>

#include "kgprobe/model/sampler.h"
#include "model/job_queue.h"

namespace kgprobe {

struct SampleJob {
  struct Call;

  const SampleRequest* request = nullptr;
  std::shared_ptr<Call> call;
};

/// A sampler whose threads take requests from one queue. After an exception in any of them, every
/// call throws it.
class SampleWorkers final : public Sampler, JobQueue<SampleJob> {
 public:
  using Job = SampleJob;

  /// `work` is one thread's whole life.
  SampleWorkers(std::size_t threads, const std::function<void(SampleWorkers&)>& work);
  SampleWorkers(const SampleWorkers&) = delete;
  SampleWorkers& operator=(const SampleWorkers&) = delete;
  ~SampleWorkers() override { stop(); }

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
  std::size_t thread_count_;
  std::size_t unfinished_ = 0;
};

}  // namespace kgprobe
