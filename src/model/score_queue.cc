#include "kgprobe/model/score_queue.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kgprobe {
namespace {

void require_finite(const std::vector<Logprobs>& scores) {
  for (const Logprobs& logprobs : scores) {
    if (!std::ranges::all_of(logprobs, [](double value) { return std::isfinite(value); })) {
      throw std::runtime_error(
          "the model gave a score that is not a finite number; its weights are damaged or its "
          "activations overflow, so download the checkpoint again, or use --dtype float32");
    }
  }
}

}  // namespace

ScoreQueue::ScoreQueue(ScoreCache& cache, std::string scope, ScorerLoader load, Progress& progress)
    : cache_(&cache), scope_(std::move(scope)), load_(std::move(load)), progress_(&progress) {}

ScoreQueue::~ScoreQueue() { stop_workers(); }

void ScoreQueue::stop_workers() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : std::exchange(workers_, {})) worker.join();
}

void ScoreQueue::unload() {
  flush();
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_.empty(); });
  }
  stop_workers();
  if (failure_) std::rethrow_exception(failure_);
  scorer_.reset();
  stopping_ = false;
}

ScoreQueue::Ticket ScoreQueue::submit(ScoreRequest request) {
  Job job{.key = score_key(scope_, request), .request = std::move(request)};
  Ticket ticket = job.promise.get_future();

  // A job leaves `unfinished_` only once it is cached, so looking in this order misses none.
  std::unique_lock lock(mutex_);
  if (const auto same = unfinished_.find(job.key); same != unfinished_.end()) {
    progress_->skip(1);
    return same->second;
  }
  lock.unlock();
  if (auto cached = cache_->find(job.key); cached && cached->size() == job.request.targets.size()) {
    job.promise.set_value(std::move(*cached));
    progress_->skip(1);
    return ticket;
  }

  if (!scorer_) start_workers();
  job.tokens = count_new_tokens(job.request.prompt);
  const std::size_t backlog = (scorer_->workers() + 1) * scorer_->batch_tokens();
  lock.lock();
  changed_.wait(lock, [&] { return failure_ || waiting_tokens_ < backlog; });
  if (failure_) std::rethrow_exception(failure_);
  unfinished_.emplace(job.key, ticket);
  waiting_tokens_ += job.tokens;
  waiting_.push_back(std::move(job));
  if (waiting_tokens_ >= scorer_->batch_tokens()) changed_.notify_all();
  return ticket;
}

// Were a long opening, such as few-shot examples, counted for every prompt, each would fill a batch
// alone and nothing would be shared.
std::size_t ScoreQueue::count_new_tokens(const TokenIds& prompt) {
  constexpr std::size_t kLeast = 8;  // The targets have rows too.
  if (!scorer_->shares_prefixes()) return prompt.size();
  const std::size_t fresh = prompt.end() - std::ranges::mismatch(prompt, last_prompt_).in1;
  last_prompt_ = prompt;
  return std::max(fresh, kLeast);
}

void ScoreQueue::flush() {
  const std::scoped_lock lock(mutex_);
  flushed_jobs_ = waiting_.size();
  changed_.notify_all();
}

void ScoreQueue::start_workers() {
  scorer_ = load_();
  progress_->start_clock();
  for (std::size_t i = 0; i < scorer_->workers(); ++i) workers_.emplace_back([this] { work(); });
}

// Returns no job when the queue stops.
std::vector<ScoreQueue::Job> ScoreQueue::take_batch() {
  std::size_t budget = scorer_->batch_tokens();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopping_ || flushed_jobs_ > 0 || waiting_tokens_ >= budget; });
  if (stopping_) return {};

  // The last batches shrink, so that the workers finish together.
  if (flushed_jobs_ > 0)
    budget = std::clamp(waiting_tokens_ / scorer_->workers(), budget / 4, budget);
  std::vector<Job> jobs;
  std::size_t tokens = 0;
  while (!waiting_.empty() && (jobs.empty() || tokens + waiting_.front().tokens <= budget)) {
    tokens += waiting_.front().tokens;
    jobs.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  waiting_tokens_ -= tokens;
  flushed_jobs_ -= std::min(flushed_jobs_, jobs.size());
  changed_.notify_all();
  return jobs;
}

void ScoreQueue::score_batch(std::vector<Job>& jobs) {
  std::vector<Hash128> keys;
  std::vector<ScoreRequest> requests;
  for (Job& job : jobs) {
    keys.push_back(job.key);
    requests.push_back(std::move(job.request));
  }
  std::vector<Logprobs> scores = scorer_->score(requests);
  require_finite(scores);
  cache_->store(keys, scores);
  progress_->advance(std::ssize(jobs));

  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].promise.set_value(std::move(scores[i]));
    unfinished_.erase(keys[i]);
  }
}

void ScoreQueue::work() {
  for (auto jobs = take_batch(); !jobs.empty(); jobs = take_batch()) {
    try {
      score_batch(jobs);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      stopping_ = true;
      for (Job& job : jobs) job.promise.set_exception(failure_);
      for (Job& job : std::exchange(waiting_, {})) job.promise.set_exception(failure_);
      changed_.notify_all();
    }
  }
}

}  // namespace kgprobe
