#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <thread>

#include "kgprobe/base/progress.h"
#include "kgprobe/model/score_cache.h"

namespace kgprobe {

/// Stands between a study and a scorer. It answers from the cache where it can, scores each
/// distinct request once, and fills batches across questions for worker threads, so that the
/// caller's tokenising and writing overlap with the scoring.
///
/// One thread at a time may call it.
class ScoreQueue {
 public:
  using Ticket = std::shared_future<Logprobs>;
  using ScorerLoader = std::function<std::unique_ptr<Scorer>()>;

  /// `load` runs at the first request that the cache lacks, and so perhaps never.
  ScoreQueue(ScoreCache& cache, std::string scope, ScorerLoader load, Progress& progress);
  ScoreQueue(const ScoreQueue&) = delete;
  ScoreQueue& operator=(const ScoreQueue&) = delete;
  /// Finishes the batches under way, so that they reach the cache, and drops the rest.
  ~ScoreQueue();

  /// Blocks while the workers are far behind. A ticket may wait for its batch to fill, so call
  /// `flush` before blocking on one.
  Ticket submit(ScoreRequest request);
  /// Lets all that has been submitted be scored, even in batches that are not full.
  void flush();

  /// Finishes all that has been submitted, and frees the scorer until a request needs it again.
  void unload();

  ScoreCache& cache() const { return *cache_; }
  Progress& progress() const { return *progress_; }

 private:
  struct Job {
    Hash128 key;
    ScoreRequest request;
    std::size_t tokens = 0;  ///< What it counts for in a batch.
    std::promise<Logprobs> promise{};
  };

  void start_workers();
  void stop_workers();
  std::size_t count_new_tokens(const TokenIds& prompt);
  void work();
  std::vector<Job> take_batch();
  void score_batch(std::vector<Job>& jobs);

  ScoreCache* cache_;
  std::string scope_;
  ScorerLoader load_;
  Progress* progress_;
  std::unique_ptr<Scorer> scorer_;
  TokenIds last_prompt_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> waiting_;
  std::size_t waiting_tokens_ = 0;
  std::size_t flushed_jobs_ = 0;  ///< How many at the front of `waiting_` must not wait for more.
  std::map<Hash128, Ticket> unfinished_;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace kgprobe
