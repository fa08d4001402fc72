#include "model/score_queue.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "base/lists.h"

namespace kgprobe {
namespace {

// A look-up that is older than this many stores is done again, on the submitting thread.
constexpr std::size_t kRememberedStores = 16'384;
// The workers wait for a disk that is this many scores behind.
constexpr std::size_t kMaxUnstored = 4096;
// Scores that come fast are gathered, since a small transaction costs twice as much for each.
constexpr std::size_t kScoresPerStore = 1024;
constexpr std::chrono::milliseconds kLongestGathering{50};

void require_finite(const std::vector<Logprobs>& scores) {
  for (const Logprobs& logprobs : scores) {
    if (!std::ranges::all_of(logprobs, [](double value) { return std::isfinite(value); })) {
      throw std::runtime_error(
          "the model gave a score that is not a finite number; its weights are damaged or its "
          "activations overflow, so download the checkpoint again, or use --dtype float32");
    }
  }
}

bool answer_from(std::optional<Logprobs> cached, const ScoreRequest& request,
                 std::promise<Logprobs>& promise) {
  if (!cached || cached->size() < request.targets.size() ||
      (cached->size() > request.targets.size() && request.chat.empty()))
    return false;
  promise.set_value(std::move(*cached));
  return true;
}

}  // namespace

ScoreQueue::ScoreQueue(ScoreCache& cache, std::string scope, ScorerLoader load, Progress& progress)
    : cache_(&cache), scope_(std::move(scope)), load_(std::move(load)), progress_(&progress) {}

ScoreQueue::~ScoreQueue() {
  stop();
  std::unique_lock lock(mutex_);
  workers_ended_ = true;
  lock.unlock();
  scores_ready_.notify_one();
  if (writer_.joinable()) writer_.join();
}

void ScoreQueue::drain() {
  flush();
  std::unique_lock lock(mutex_);
  moved_on_.wait(lock, [&] { return failure_ || stored_ == enqueued_; });
  if (failure_) std::rethrow_exception(failure_);
}

ThreadPool& ScoreQueue::feeders(std::size_t threads) {
  return feeders_ ? *feeders_ : feeders_.emplace(threads);
}

ScoreQueue::Ticket ScoreQueue::submit(ScoreRequest request) {
  std::vector<ScoreRequest> requests;
  requests.push_back(std::move(request));
  return submit_all(look_up(std::move(requests))).front();
}

ScoreQueue::Lookup ScoreQueue::look_up(std::vector<ScoreRequest> requests) const {
  Lookup lookup;
  std::vector<Hash128> keys =
      mapped(requests, [&](const ScoreRequest& request) { return score_key(scope_, request); });
  {
    const std::scoped_lock lock(mutex_);
    lookup.stored_before_ = stored_;
  }
  for (std::size_t i = 0; std::optional<Logprobs>& cached : cache_->find_all(keys)) {
    Job job{.key = keys[i], .request = std::move(requests[i])};
    lookup.tickets_.emplace_back(job.promise.get_future());
    if (!answer_from(std::move(cached), job.request, job.promise)) {
      lookup.misses_.emplace_back(i, std::move(job));
    }
    ++i;
  }
  return lookup;
}

std::vector<ScoreQueue::Ticket> ScoreQueue::submit_all(Lookup lookup) {
  const auto hits = std::ssize(lookup.tickets_) - std::ssize(lookup.misses_);
  if (hits > 0) progress_->skip(hits);
  for (auto& [place, job] : lookup.misses_) {
    if (!enqueue(job, lookup.tickets_[place], lookup.stored_before_)) progress_->skip(1);
  }
  return std::move(lookup.tickets_);
}

// Returns false if the same request was submitted before, and then `ticket` has those scores.
bool ScoreQueue::enqueue(Job& job, Ticket& ticket, std::size_t stored_before) {
  std::unique_lock lock(mutex_);
  const auto same = known_.find(job.key);
  if (same != known_.end() && same->second.valid()) {
    ticket = same->second;
    return false;
  }
  // Its twin may have been stored since the look-up missed it.
  const bool may_be_cached = same != known_.end() || stored_ - stored_before > last_stored_.size();
  lock.unlock();
  if (may_be_cached && answer_from(cache_->find(job.key), job.request, job.promise)) return false;

  if (!scorer_) start_workers();
  count_tokens(job);
  const std::size_t backlog = (scorer_->workers() + 1) * scorer_->batch_tokens();
  lock.lock();
  moved_on_.wait(lock, [&] { return failure_ || waiting_tokens_ < backlog || !has_batch(); });
  if (failure_) std::rethrow_exception(failure_);
  const bool had_batch = has_batch();
  known_[job.key] = ticket;
  ++enqueued_;
  waiting_tokens_ += job.tokens;
  waiting_.push_back(std::move(job));
  const bool fills_batch = !had_batch && has_batch();
  lock.unlock();
  if (fills_batch) has_work_.notify_one();
  return true;
}

// Were a long opening, such as few-shot examples, counted for every prompt, each would fill a batch
// alone and nothing would be shared. Each batch computes it again, so the batches grow with it.
void ScoreQueue::count_tokens(Job& job) {
  constexpr std::size_t kLeast = 8;  // The targets have rows too.
  constexpr std::size_t kGrowth = 8;
  const TokenIds& prompt = job.request.prompt;
  job.tokens = std::max<std::size_t>(prompt.size(), 1);
  if (!scorer_->shares_prefixes()) return;
  const std::size_t shared = std::ranges::mismatch(prompt, last_prompt_).in1 - prompt.begin();
  last_prompt_ = prompt;
  job.tokens = std::max(prompt.size() - shared, kLeast);
  job.room = kGrowth * std::min(shared, scorer_->batch_tokens());
}

void ScoreQueue::flush() {
  const std::scoped_lock lock(mutex_);
  flushed_jobs_ = waiting_.size();
  enqueued_at_flush_ = enqueued_;
  if (has_batch()) has_work_.notify_one();
  if (!scored_.empty()) scores_ready_.notify_one();
}

void ScoreQueue::start_workers() {
  scorer_ = load_();
  progress_->start_clock();
  writer_ = std::thread([this] { write(); });
  start(scorer_->workers(), [this] { work(); });
}

bool ScoreQueue::has_batch() const {
  if (waiting_.empty()) return false;  // There may be no scorer yet.
  if (flushed_jobs_ > 0) return true;
  // A long prompt waits for the next, which may start alike.
  return waiting_.size() > (scorer_->shares_prefixes() ? 1 : 0) &&
         waiting_tokens_ >= std::max(scorer_->batch_tokens(), waiting_.back().room);
}

// Returns no job when the queue stops.
std::vector<ScoreQueue::Job> ScoreQueue::take_batch() {
  std::size_t budget = scorer_->batch_tokens();
  std::unique_lock lock(mutex_);
  std::size_t tokens = 0;
  const auto fits = [&](const Job& job, const std::vector<Job>& taken) {
    // The last batches shrink, so that the workers finish together.
    if (taken.empty() && flushed_jobs_ > 0)
      budget = std::clamp(waiting_tokens_ / scorer_->workers(), budget / 4, budget);
    if (!taken.empty() && tokens + job.tokens > std::max(budget, job.room)) return false;
    tokens += job.tokens;
    return true;
  };
  std::vector<Job> jobs =
      take_jobs(lock, [&] { return has_batch(); }, fits).value_or(std::vector<Job>());
  if (jobs.empty()) return jobs;
  waiting_tokens_ -= tokens;
  flushed_jobs_ -= std::min(flushed_jobs_, jobs.size());
  // Each worker wakes the next, so that one batch does not wake them all.
  if (has_batch()) has_work_.notify_one();
  moved_on_.notify_all();
  return jobs;
}

// A refusal does not say which request it is for, so the batch is halved until that is found.
void ScoreQueue::score_jobs(std::span<Job> jobs, std::span<const ScoreRequest> requests) {
  try {
    std::vector<Logprobs> scores = scorer_->score(requests);
    require_finite(scores);
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].scores = std::move(scores[i]);
  } catch (const PromptRefused&) {
    if (jobs.size() == 1) {
      jobs.front().refusal = std::current_exception();
      return;
    }
    const std::size_t half = jobs.size() / 2;
    score_jobs(jobs.first(half), requests.first(half));
    score_jobs(jobs.subspan(half), requests.subspan(half));
  }
}

void ScoreQueue::score_batch(std::vector<Job>& jobs) {
  std::vector<ScoreRequest> requests =
      mapped(jobs, [](Job& job) { return std::move(job.request); });
  score_jobs(jobs, requests);

  std::unique_lock lock(mutex_);
  moved_on_.wait(lock, [&] { return scored_.size() < kMaxUnstored; });
  const bool is_first = scored_.empty();
  std::ranges::move(jobs, std::back_inserter(scored_));
  if (is_first || is_store_due()) scores_ready_.notify_one();
}

void ScoreQueue::work() {
  for (auto jobs = take_batch(); !jobs.empty(); jobs = take_batch()) {
    try {
      score_batch(jobs);
    } catch (...) {
      fail(jobs);
    }
  }
}

// After a flush, the caller is waiting.
bool ScoreQueue::is_store_due() const {
  return workers_ended_ || stored_ < enqueued_at_flush_ || scored_.size() >= kScoresPerStore;
}

// Returns no job at the end.
std::vector<ScoreQueue::Job> ScoreQueue::take_scored() {
  std::unique_lock lock(mutex_);
  scores_ready_.wait(lock, [&] { return workers_ended_ || !scored_.empty(); });
  scores_ready_.wait_for(lock, kLongestGathering, [&] { return is_store_due(); });
  moved_on_.notify_all();
  return std::exchange(scored_, {});
}

void ScoreQueue::store(std::vector<Job>& jobs) {
  std::vector<Hash128> keys;
  std::vector<Logprobs> scores;
  for (Job& job : jobs) {
    if (job.refusal) continue;
    keys.push_back(job.key);
    scores.push_back(std::move(job.scores));
  }
  cache_->store(keys, scores);
  progress_->advance(std::ssize(jobs));
  for (auto stored = scores.begin(); Job& job : jobs)
    job.refusal ? job.promise.set_exception(job.refusal)
                : job.promise.set_value(std::move(*stored++));

  const std::scoped_lock lock(mutex_);
  for (const Job& job : jobs) {
    if (!job.refusal) known_[job.key] = {};  // A refusal is not cached, so its ticket stays.
    last_stored_.push_back(job.key);
  }
  for (; last_stored_.size() > kRememberedStores; last_stored_.pop_front()) {
    // A key that the cache lost may be under way again.
    const auto oldest = known_.find(last_stored_.front());
    if (oldest != known_.end() && !oldest->second.valid()) known_.erase(oldest);
  }
  stored_ += jobs.size();
  moved_on_.notify_all();
}

void ScoreQueue::write() {
  for (auto jobs = take_scored(); !jobs.empty(); jobs = take_scored()) {
    try {
      store(jobs);
    } catch (...) {
      fail(jobs);
    }
  }
}

// Call it while handling the exception.
void ScoreQueue::fail(std::vector<Job>& jobs) {
  const std::scoped_lock lock(mutex_);
  halt(std::current_exception());
  for (Job& job : jobs) job.promise.set_exception(failure_);
  for (Job& job : std::exchange(waiting_, {})) job.promise.set_exception(failure_);
}

}  // namespace kgprobe
