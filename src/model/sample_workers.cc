#include "model/sample_workers.h"

namespace kgprobe {

struct SampleJob::Call {
  std::span<const SampleRequest> requests;
  const Sampler::Receiver* receive = nullptr;
  std::size_t unfinished = 0;
};

SampleWorkers::SampleWorkers(std::size_t threads, const std::function<void(SampleWorkers&)>& work)
    : thread_count_(threads) {
  start(threads, [this, work] { work(*this); });
}

void SampleWorkers::sample(std::span<const SampleRequest> requests, const Receiver& receive) {
  const auto call = std::make_shared<Job::Call>(Job::Call{requests, &receive, requests.size()});
  std::unique_lock lock(mutex_);
  for (const SampleRequest& request : requests) waiting_.push_back({&request, call});
  unfinished_ += requests.size();
  has_work_.notify_all();
  // Not at the failure itself, since other workers may still be reading these requests.
  moved_on_.wait(lock, [&] { return call->unfinished == 0 || living_ == 0; });
  if (call->unfinished > 0) std::rethrow_exception(failure_);
}

std::optional<std::vector<SampleWorkers::Job>> SampleWorkers::take(
    std::size_t held, const std::function<bool(const SampleRequest&)>& admits) {
  std::unique_lock lock(mutex_);
  return take_jobs(
      lock, [&] { return held > 0 || !waiting_.empty(); },
      [&](const Job& job, const std::vector<Job>& taken) {
        const std::size_t share = (unfinished_ + thread_count_ - 1) / thread_count_;
        return held + taken.size() < share && (admits(*job.request) || held + taken.size() == 0);
      });
}

std::optional<std::vector<SampleWorkers::Job>> SampleWorkers::take_alike(
    const std::atomic<std::size_t>& most) {
  std::unique_lock lock(mutex_);
  return take_jobs(
      lock, [&] { return !waiting_.empty(); },
      [&](const Job& job, const std::vector<Job>& taken) {
        if (taken.empty()) return true;
        const SampleRequest& first = *taken.front().request;
        // Servers refuse to give several greedy replies.
        return first.decoding.temperature > 0 && taken.size() < most &&
               job.call == taken.front().call && job.request->prompt == first.prompt &&
               job.request->decoding == first.decoding;
      });
}

void SampleWorkers::give_back(std::span<const Job> jobs) {
  const std::scoped_lock lock(mutex_);
  waiting_.insert(waiting_.begin(), jobs.begin(), jobs.end());
  has_work_.notify_all();
}

void SampleWorkers::finish(const Job& job, Reply reply) {
  (*job.call->receive)(job.request - job.call->requests.data(), std::move(reply));
  const std::scoped_lock lock(mutex_);
  --unfinished_;
  if (--job.call->unfinished == 0) moved_on_.notify_all();
}

}  // namespace kgprobe
