#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <shared_mutex>

#include "base/strings.h"
#include "model/cuda/driver.h"
#include "model/local_network.h"
#include "model/memory_plan.h"
#include "model/token_budget.h"

namespace kgprobe {
namespace {

class LocalScorer final : public Scorer {
 public:
  explicit LocalScorer(std::shared_ptr<const LocalNetwork> network)
      : network_(std::move(network)), batch_tokens_(wanted_batch_tokens(network_->model())) {
    const std::size_t each = workers_per_replica(network_->model());
    for (std::size_t i = 0; i < network_->replicas(); ++i) {
      const std::size_t tokens =
          network_->is_on_gpu()
              ? batch_tokens_within(network_->free_bytes(i) / each, network_->model(),
                                    network_->kernels(i).is_tuned())
              : SIZE_MAX;
      replicas_.emplace_back(tokens);
      batch_tokens_ = std::min(batch_tokens_, tokens - (tokens / 4));  // The rest is for targets.
    }
    // The first idle one is taken, so this order shares the work among the replicas.
    for (std::size_t i = 0; i < each * replicas_.size(); ++i)
      workers_.push_back({i % replicas_.size(), network_->make_stream(i % replicas_.size())});
  }

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    const auto worker = borrow_worker();
    return score_in_parts(
        batch, shares_prefixes(), replicas_[worker->replica].budget, [&](const BatchPart& part) {
          return attempt(*worker, part.is_last_try, [&](Forward& forward) {
            const PassMarker marker(network_->model().streams_weights ? "streamed batch" : "batch",
                                    part.prompt_tokens);
            return forward.score(part.requests);
          });
        });
  }

  TextMeasure measure(const ScoreRequest& text) override {
    const auto worker = borrow_worker();
    for (const bool is_alone : {false, true}) {
      const auto measured = attempt(*worker, is_alone, [&](Forward& forward) {
        const PassMarker marker("text", text.targets.front().size());
        return measure_text(forward, text);
      });
      if (measured) return *measured;
    }
    throw OutOfDeviceMemory("the GPU has too little free memory for a text of " +
                            counted(text.targets.front().size(), "token") +
                            "; free some, lower --max-tokens, or use --device cpu");
  }

  std::size_t workers() const override { return workers_.size(); }
  std::size_t batch_tokens() const override { return batch_tokens_; }
  bool shares_prefixes() const override {
    return std::holds_alternative<DecoderConfig>(network_->model().config);
  }

 private:
  struct Replica {
    explicit Replica(std::size_t tokens) : budget(tokens) {}

    TokenBudget budget;
    std::shared_mutex memory;  // Guards its workers' forward passes.
  };

  struct Worker {
    std::size_t replica = 0;
    std::optional<c10::Stream> stream;
    std::unique_ptr<Forward> forward{};
    bool is_busy = false;
  };

  // Returns nothing if memory ran out. Alone, it has that of the replica's other workers too.
  template <typename Work>
  std::optional<std::invoke_result_t<Work, Forward&>> attempt(Worker& worker, bool is_alone,
                                                              const Work& work) {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    std::shared_lock beside_others(replicas_[worker.replica].memory, std::defer_lock);
    std::unique_lock alone(replicas_[worker.replica].memory, std::defer_lock);
    is_alone ? alone.lock() : beside_others.lock();
    for (Worker& other : workers_) {
      if (is_alone && other.replica == worker.replica) other.forward.reset();
    }
    const c10::OptionalStreamGuard on_own_stream(worker.stream);
    const SpareCores::Pass pass(network_->cores());
    try {
      if (!worker.forward) worker.forward = network_->make_forward(worker.replica);
      return work(*worker.forward);
    } catch (const std::exception& error) {
      worker.forward.reset();  // Its buffers go with it.
      if (!cuda::is_out_of_memory(error)) throw;
      return std::nullopt;
    }
  }

  // Waits for an idle one, which is idle again once the result goes.
  std::shared_ptr<Worker> borrow_worker() {
    std::unique_lock lock(mutex_);
    auto idle = workers_.end();
    has_idle_.wait(lock, [&] {
      idle = std::ranges::find(workers_, false, &Worker::is_busy);
      return idle != workers_.end();
    });
    idle->is_busy = true;
    lock.unlock();
    return {&*idle, [this](Worker* worker) {
              const std::scoped_lock giving_back(mutex_);
              worker->is_busy = false;
              has_idle_.notify_one();
            }};
  }

  std::shared_ptr<const LocalNetwork> network_;
  std::size_t batch_tokens_;
  std::deque<Replica> replicas_;
  std::vector<Worker> workers_;
  std::mutex mutex_;
  std::condition_variable has_idle_;
};

}  // namespace

std::unique_ptr<Scorer> make_local_scorer(std::shared_ptr<const LocalNetwork> network) {
  return std::make_unique<LocalScorer>(std::move(network));
}

}  // namespace kgprobe
