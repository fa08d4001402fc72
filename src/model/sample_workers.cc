#include "model/sample_workers.h"

namespace kgprobe {

struct SampleWorkers::Call {
  std::span<const SampleRequest> requests;
  const Receiver* receive = nullptr;
  std::size_t unfinished = 0;
};

SampleWorkers::SampleWorkers(std::size_t threads, std::function<void(SampleWorkers&)> work)
    : work_(std::move(work)), thread_count_(threads), living_(threads) {
  threads_.reserve(threads);
  for (std::size_t i = 0; i < threads; ++i) threads_.emplace_back([this] { run_worker(); });
}

SampleWorkers::~SampleWorkers() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void SampleWorkers::run_worker() {
  std::exception_ptr failure;
  try {
    work_(*this);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = failure;
  stopping_ = true;
  --living_;
  has_work_.notify_all();
  has_results_.notify_all();
}

void SampleWorkers::sample(std::span<const SampleRequest> requests, const Receiver& receive) {
  const auto call = std::make_shared<Call>(Call{requests, &receive, requests.size()});
  std::unique_lock lock(mutex_);
  for (const SampleRequest& request : requests) waiting_.push_back({&request, call});
  unfinished_ += requests.size();
  has_work_.notify_all();
  // Not at the failure itself, since other workers may still be reading these requests.
  has_results_.wait(lock, [&] { return call->unfinished == 0 || living_ == 0; });
  if (call->unfinished > 0) std::rethrow_exception(failure_);
}

std::optional<std::vector<SampleWorkers::Job>> SampleWorkers::take(
    std::size_t held, const std::function<bool(const SampleRequest&)>& admits) {
  std::unique_lock lock(mutex_);
  if (held == 0) has_work_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
  if (stopping_) return std::nullopt;
  const std::size_t share = (unfinished_ + thread_count_ - 1) / thread_count_;
  std::vector<Job> jobs;
  for (; !waiting_.empty(); ++held) {
    if (held >= share || (!admits(*waiting_.front().request) && held > 0)) break;
    jobs.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  return jobs;
}

std::optional<std::vector<SampleWorkers::Job>> SampleWorkers::take_alike(
    const std::atomic<std::size_t>& most) {
  std::unique_lock lock(mutex_);
  has_work_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
  if (stopping_) return std::nullopt;
  const Job first = waiting_.front();
  const auto is_alike = [&](const Job& job) {
    return job.call == first.call && job.request->prompt == first.request->prompt &&
           job.request->decoding == first.request->decoding;
  };
  // Servers refuse to give several greedy replies.
  const std::size_t wanted = first.request->decoding.temperature > 0 ? most.load() : 1;
  std::vector<Job> jobs;
  while (jobs.size() < wanted && !waiting_.empty() && is_alike(waiting_.front())) {
    jobs.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  return jobs;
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
  if (--job.call->unfinished == 0) has_results_.notify_all();
}

}  // namespace kgprobe
