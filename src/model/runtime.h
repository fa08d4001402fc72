#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "model/embedder.h"
#include "model/score_queue.h"

namespace kgprobe {

/// A dry runtime would have had to ask its model.
class NotCached : public std::exception {};

/// One model at work: its cache, its queue and progress, and whatever of it is loaded. Each is
/// opened at its first use, so work that is cached loads nothing. Thread-safe.
class Runtime {
 public:
  enum class Mode {
    kReal,
    kDry,    ///< It answers from the cache alone, downloads no weights and asks no server.
    kTrial,  ///< It does everything anew, and keeps nothing.
  };

  Runtime(ModelSpec spec, ModelOptions options, Mode mode = Mode::kReal);

  const ModelSpec& spec() const { return spec_; }
  const ModelOptions& options() const { return options_; }
  Mode mode() const { return mode_; }
  /// These two throw InputError for a model that cannot be used as one.
  const Model& model();
  Embedder& embedder();

  ScoreCache& cache();
  /// For one thread that streams requests.
  ScoreQueue& queue();
  /// For any thread that will wait for these.
  std::vector<ScoreQueue::Ticket> score(std::vector<ScoreRequest> requests);
  /// It downloads no weights and asks no server, and finds nothing without them.
  std::optional<Logprobs> cached_scores(const ScoreRequest& request);
  /// The numbers stored under the key, or else those of `compute`, which are stored unless empty.
  std::vector<double> remembered(const Hash128& key,
                                 const std::function<std::vector<double>()>& compute);

  std::shared_ptr<Scorer> scorer();
  /// Stands in for the model's, in a benchmark.
  void set_scorer(std::shared_ptr<Scorer> scorer) { scorer_ = std::move(scorer); }
  /// The model must not be served.
  Sampler& sampler();
  /// Call it before a served model is first asked for a reply.
  void start_sampling_clock();
  void count_reply(const Reply& reply, bool was_cached);

  /// Finishes the queue's work and frees the KV cache. No reply may be under way.
  void make_room();
  /// Logs what was done since the last call, and frees the scorer and the sampler. No stage may
  /// still be using them.
  void rest();
  /// The prompts scored before each `rest` since the last call, new and cached.
  ProgressState take_totals() { return std::exchange(totals_, {}); }

 private:
  ModelSpec spec_;
  ModelOptions options_;
  Mode mode_;
  std::recursive_mutex opening_;
  std::optional<Model> model_;
  std::shared_ptr<Embedder> embedder_;
  std::optional<ScoreCache> cache_;
  std::unique_ptr<std::string> presumed_scope_;
  std::shared_ptr<Scorer> scorer_;
  std::unique_ptr<Sampler> sampler_;
  std::atomic<std::size_t> new_replies_ = 0;
  std::atomic<std::size_t> new_tokens_ = 0;
  std::chrono::steady_clock::time_point sampling_start_;
  std::atomic<std::chrono::steady_clock::time_point> last_reply_;
  std::atomic<std::size_t> cached_replies_ = 0;
  ProgressState totals_;
  std::mutex submitting_;
  std::optional<Progress> progress_;
  std::optional<ScoreQueue> queue_;  // Last, so that its threads end before the rest goes.
};

}  // namespace kgprobe
