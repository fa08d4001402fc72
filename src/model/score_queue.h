#pragma once

#include <future>
#include <unordered_map>

#include "base/progress.h"
#include "base/thread_pool.h"
#include "model/job_queue.h"
#include "model/score_cache.h"

namespace kgprobe {

struct ScoreJob {
  Hash128 key;
  ScoreRequest request;
  std::size_t tokens = 0;  ///< What it counts for in a batch.
  std::size_t room = 0;    ///< The tokens of a batch that may still take it.
  std::promise<Logprobs> promise{};
  Logprobs scores{};
  std::exception_ptr refusal{};
};

/// Stands between a study and a scorer. It answers from the cache where it can, scores each
/// distinct request once, and fills batches across questions for worker threads, so that the
/// caller's tokenising and writing overlap with the scoring. One more thread stores the scores, and
/// a ticket is ready once its scores are stored. The ticket of a prompt that a server refused
/// throws PromptRefused, and the rest go on.
///
/// One thread at a time may call it, but any may call `look_up`.
class ScoreQueue : JobQueue<ScoreJob> {
 public:
  using Ticket = std::shared_future<Logprobs>;
  using ScorerLoader = std::function<std::shared_ptr<Scorer>()>;
  class Lookup;

  /// `load` runs at the first request that the cache lacks, and so perhaps never.
  ScoreQueue(ScoreCache& cache, std::string scope, ScorerLoader load, Progress& progress);
  ScoreQueue(const ScoreQueue&) = delete;
  ScoreQueue& operator=(const ScoreQueue&) = delete;
  /// Finishes the batches under way, so that they reach the cache, and drops the rest.
  ~ScoreQueue();

  /// Blocks while the workers are far behind. A ticket may wait for its batch to fill, so call
  /// `flush` before blocking on one.
  Ticket submit(ScoreRequest request);
  /// The same in two steps, with a ticket for each request. The first takes most of the time, and
  /// changes nothing.
  Lookup look_up(std::vector<ScoreRequest> requests) const;
  std::vector<Ticket> submit_all(Lookup lookup);
  /// Lets all that has been submitted be scored, even in batches that are not full.
  void flush();

  /// Finishes all that has been submitted, and rethrows a failure. The scorer stays loaded.
  void drain();

  /// Threads that prepare requests, for the stages of a run to share. The first call sets how many.
  ThreadPool& feeders(std::size_t threads);
  Progress& progress() const { return *progress_; }

 private:
  using Job = ScoreJob;

  struct KeyHash {
    std::size_t operator()(const Hash128& key) const noexcept { return key.low; }
  };

  bool enqueue(Job& job, Ticket& ticket, std::size_t stored_before);
  void start_workers();
  void count_tokens(Job& job);
  bool has_batch() const;
  void work();
  std::vector<Job> take_batch();
  void score_jobs(std::span<Job> jobs, std::span<const ScoreRequest> requests);
  void score_batch(std::vector<Job>& jobs);
  void write();
  bool is_store_due() const;
  std::vector<Job> take_scored();
  void store(std::vector<Job>& jobs);
  void fail(std::vector<Job>& jobs);

  ScoreCache* cache_;
  std::string scope_;
  ScorerLoader load_;
  Progress* progress_;
  std::shared_ptr<Scorer> scorer_;
  TokenIds last_prompt_;

  std::condition_variable scores_ready_;  ///< For the writer.
  std::size_t waiting_tokens_ = 0;
  std::size_t flushed_jobs_ = 0;  ///< How many at the front of `waiting_` must not wait for more.
  std::vector<Job> scored_;       ///< Not yet stored.
  std::size_t enqueued_ = 0;
  std::size_t stored_ = 0;
  std::size_t enqueued_at_flush_ = 0;
  /// The unfinished jobs, and with empty tickets those in `last_stored_`.
  std::unordered_map<Hash128, Ticket, KeyHash> known_;
  std::deque<Hash128> last_stored_;
  bool workers_ended_ = false;
  std::thread writer_;
  std::optional<ThreadPool> feeders_;  // Last, so that its threads end before the rest goes.
};

/// What the cache had for some requests.
class ScoreQueue::Lookup {
  friend class ScoreQueue;

  std::vector<Ticket> tickets_;
  std::vector<std::pair<std::size_t, Job>> misses_;  ///< Each with its ticket's place.
  std::size_t stored_before_ = 0;
};

}  // namespace kgprobe
