#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <numeric>
#include <utility>

#include "base/lists.h"
#include "base/random.h"
#include "base/strings.h"
#include "model/cuda/driver.h"
#include "model/local_network.h"
#include "model/memory_plan.h"
#include "model/sample_workers.h"
#include "model/token_budget.h"

namespace kgprobe {
namespace {

// Enough rows to hide the reading of the weights.
constexpr std::size_t kBatchSamples = 128;
// They share a batch, so that a prompt is computed once for them. More would wait for each other.
constexpr std::size_t kCoresPerBatch = 4;
// Prompts stay open for a while after their last sample, since the next ones often start alike.
constexpr std::size_t kRememberedTokens = 8192;

// Counts the room in the KV cache that replies may come to need.
struct Reservation {
  std::size_t replies = 0;
  std::size_t tokens = 0;
  const SampleRequest* last = nullptr;

  void add(const SampleRequest& request) {
    constexpr std::size_t kLastBlock = 128;  // Which may stay nearly empty.
    const std::size_t most = request.decoding.max_new_tokens;
    ++replies;
    tokens += most + std::clamp<std::size_t>(most, 16, kLastBlock);
    if (last == nullptr || last->prompt_ids != request.prompt_ids)
      tokens += request.prompt_ids.size();
    last = &request;
  }
};

// One worker's samples under way. A finished one makes room for another at the next step.
class SampleBatch {
 public:
  SampleBatch(std::unique_ptr<Forward> forward, const Tokenizer& tokenizer, SampleWorkers& workers,
              TokenBudget& budget)
      : forward_(std::move(forward)),
        tokenizer_(&tokenizer),
        workers_(&workers),
        budget_(&budget) {}

  void run(std::size_t most_replies, SpareCores& cores) {
    while (const auto jobs = take_jobs(most_replies)) {
      const SpareCores::Pass pass(cores);
      admit(*jobs);
      step();
      // Each pass reads all the weights, so several replies wait for one.
      if (ended_.size() >= drafts_.size()) score_ended();
    }
  }

  /// After memory ran out. A reply depends on its request alone, so it can begin again.
  void give_up() {
    if (started_ == 1) {
      throw OutOfDeviceMemory(
          "the GPU has too little free memory for even one response; free some, lower "
          "--max-new-tokens, or use --device cpu");
    }
    budget_->note_failure(reserved().tokens);
    std::vector<SampleWorkers::Job> jobs =
        mapped(drafts_, [](const Draft& draft) { return draft.job; });
    for (const auto& [job, reply] : ended_) jobs.push_back(job);
    workers_->give_back(jobs);
  }

 private:
  struct Draft {
    SampleWorkers::Job job;
    Sequence sequence;
    Random random;
    TokenIds written{};
    // Only with a `score_after`, and the second only if it is greedy.
    Sequence start{};
    std::vector<std::pair<TokenId, float>> drawn{};
  };

  // A reply that is written. Its NaN scores wait for its continuation.
  struct Ended {
    SampleWorkers::Job job;
    Reply reply;
  };

  static bool keeps_logprobs(const Draft& draft) {
    return draft.job.request->score_after && draft.job.request->decoding.temperature == 0;
  }

  auto prefix_of(const SampleWorkers::Job& job) const {
    return std::ranges::find(prefixes_, job.request->prompt_ids, &Prefix::prompt);
  }

  Reservation reserved() const {
    Reservation all;
    for (const Draft& draft : drafts_) all.add(*draft.job.request);
    return all;
  }

  std::optional<std::vector<SampleWorkers::Job>> take_jobs(std::size_t most_replies) {
    Reservation wanted = reserved();
    return workers_->take(drafts_.size(), [&](const SampleRequest& request) {
      wanted.add(request);
      return wanted.replies <= most_replies && wanted.tokens <= budget_->limit();
    });
  }

  void admit(const std::vector<SampleWorkers::Job>& jobs) {
    const std::size_t known = prefixes_.size();
    const std::size_t known_tokens = prefix_tokens_;
    started_ += jobs.size();
    for (const SampleWorkers::Job& job : jobs) {
      drafts_.push_back({job, {}, Random(job.request->seed)});
      if (prefix_of(job) != prefixes_.end()) continue;
      prefixes_.push_back({.prompt = job.request->prompt_ids});
      prefix_tokens_ += prefixes_.back().prompt.size();
    }
    if (prefixes_.size() > known) {
      const PassMarker marker("prefill", prefix_tokens_ - known_tokens);
      forward_->prefill(prefixes_, known);
    }
    for (auto draft = std::prev(drafts_.end(), std::ssize(jobs)); draft != drafts_.end(); ++draft) {
      draft->sequence = prefix_of(draft->job)->sequence;
      if (draft->job.request->score_after) draft->start = draft->sequence;
    }
    const std::size_t remembered = std::min(kRememberedTokens, budget_->limit() / 3);
    for (; prefixes_.size() > 1 && prefix_tokens_ > remembered; prefixes_.pop_front()) {
      prefix_tokens_ -= prefixes_.front().prompt.size();
    }
  }

  void step() {
    const PassMarker marker("step", drafts_.size());
    std::vector<Feed> feeds;
    std::vector<Draw> draws;
    for (Draft& draft : drafts_) {
      feeds.push_back({&draft.sequence, {&draft.sequence.next, 1}});
      draws.push_back({&draft.job.request->decoding, draft.random.uniform()});
    }
    const at::Tensor logits = forward_->logits(forward_->decode(feeds));
    const TokenIds tokens = draw_tokens(logits, draws);
    const std::vector<float> logprobs = std::ranges::any_of(drafts_, keeps_logprobs)
                                            ? token_logprobs(logits, tokens)
                                            : std::vector<float>();
    auto draft = drafts_.begin();
    for (std::size_t row = 0; row < tokens.size(); ++row) {
      const TokenId token = tokens[row];
      if (keeps_logprobs(*draft)) draft->drawn.emplace_back(token, logprobs[row]);
      const std::optional<Reply> reply = extend(*draft, token);
      if (!reply) {
        ++draft;
        continue;
      }
      Reservation own;
      own.add(*draft->job.request);
      budget_->note_success(own.tokens);
      end(*draft, *reply);
      draft = drafts_.erase(draft);
    }
  }

  void end(Draft& draft, Reply reply) {
    const SampleRequest& request = *draft.job.request;
    const auto wanted = request.score_after ? request.score_after(reply) : std::nullopt;
    Continuation rest{std::move(draft.start), {}};
    if (wanted && wanted->prompt == request.prompt_ids) {
      for (const TokenIds& target : wanted->targets) {
        // The reply itself was scored as it was written.
        const auto drawn =
            std::span(draft.drawn).first(std::min(target.size(), draft.drawn.size()));
        const bool is_known = std::ranges::equal(drawn | std::views::keys, target);
        const auto logprobs = drawn | std::views::values;
        reply.scores.push_back(is_known ? std::accumulate(logprobs.begin(), logprobs.end(), 0.0)
                                        : NAN);
        if (!is_known) rest.targets.push_back(target);
      }
    }
    if (rest.targets.empty()) {
      workers_->finish(draft.job, std::move(reply));
      return;
    }
    ended_.push_back({draft.job, std::move(reply)});
    continuations_.push_back(std::move(rest));
  }

  void score_ended() {
    if (ended_.empty()) return;
    const std::vector<Logprobs> scores = score_continuations(*forward_, continuations_);
    continuations_.clear();
    for (auto own = scores.begin(); auto& [job, reply] : std::exchange(ended_, {})) {
      for (const double score : *own++)
        *std::ranges::find_if(reply.scores, [](double one) { return std::isnan(one); }) = score;
      workers_->finish(job, std::move(reply));
    }
  }

  // Returns the reply, if that token ends it.
  std::optional<Reply> extend(Draft& draft, TokenId token) const {
    const SampleRequest& request = *draft.job.request;
    const std::size_t tokens = draft.written.size() + 1;
    bool is_over = std::ranges::count(request.stop_ids, token) > 0;
    if (!is_over) {
      draft.written.push_back(draft.sequence.next = token);
      is_over = request.decoding.is_one_line && contains(tokenizer_->decode({token}), "\n") &&
                first_line(request.reply_start + tokenizer_->decode(draft.written));
    }
    if (!is_over && tokens < request.decoding.max_new_tokens) return std::nullopt;
    return Reply{request.reply_start + tokenizer_->decode(draft.written),
                 is_over ? Reply::End::kFinished : Reply::End::kCutOff, tokens};
  }

  std::unique_ptr<Forward> forward_;
  const Tokenizer* tokenizer_;
  SampleWorkers* workers_;
  TokenBudget* budget_;
  std::deque<Prefix> prefixes_;
  std::size_t prefix_tokens_ = 0;
  std::list<Draft> drafts_;
  std::vector<Ended> ended_;
  std::vector<Continuation> continuations_;  // One for each of those.
  std::size_t started_ = 0;                  // Replies, over this batch's life.
};

// The threads' whole work. A GPU has one, since each step reads all the weights whatever its size.
class SamplingThreads {
 public:
  SamplingThreads(std::shared_ptr<const LocalNetwork> network,
                  std::shared_ptr<const Tokenizer> tokenizer)
      : network_(std::move(network)),
        tokenizer_(std::move(tokenizer)),
        most_replies_(network_->model().options.batch_samples.value_or(kBatchSamples)) {
    const std::size_t each =
        network_->is_on_gpu() ? 1
                              : ((workers_per_replica(network_->model()) - 1) / kCoresPerBatch) + 1;
    for (std::size_t replica = 0; replica < network_->replicas(); ++replica) {
      const std::size_t tokens =
          cached_tokens_within(network_->free_bytes(replica) / each, network_->model(),
                               network_->kernels(replica).is_tuned(), most_replies_);
      // The rest is for the prompts that are remembered.
      plans_.insert(plans_.end(), each, {replica, tokens - (tokens / 4)});
    }
  }

  std::size_t count() const { return plans_.size(); }

  void run_one(SampleWorkers& workers) {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    const auto [replica, tokens] = plans_.at(started_++);
    const c10::OptionalStreamGuard on_own_stream(network_->make_stream(replica));
    TokenBudget budget(tokens);
    while (true) {
      SampleBatch batch(network_->make_forward(replica), *tokenizer_, workers, budget);
      try {
        batch.run(most_replies_, network_->cores());
        return;
      } catch (const std::exception& error) {
        if (!cuda::is_out_of_memory(error)) throw;
        batch.give_up();
      }
    }
  }

 private:
  std::shared_ptr<const LocalNetwork> network_;
  std::shared_ptr<const Tokenizer> tokenizer_;
  std::size_t most_replies_;
  std::vector<std::pair<std::size_t, std::size_t>> plans_;  // Each thread's replica and tokens.
  std::atomic<std::size_t> started_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> make_local_sampler(std::shared_ptr<const LocalNetwork> network,
                                            std::shared_ptr<const Tokenizer> tokenizer) {
  const auto threads = std::make_shared<SamplingThreads>(std::move(network), std::move(tokenizer));
  return std::make_unique<SampleWorkers>(threads->count(),
                                         std::bind_front(&SamplingThreads::run_one, threads));
}

}  // namespace kgprobe
