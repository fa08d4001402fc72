#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>

#include <algorithm>
#include <list>

#include "kgprobe/base/random.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/model/machine.h"
#include "model/local_network.h"
#include "model/logits.h"
#include "model/sample_workers.h"

namespace kgprobe {
namespace {

// Enough rows to hide the reading of the weights.
constexpr std::size_t kCpuBatchSamples = 60;
constexpr std::size_t kGpuBatchSamples = 64;
// Prompts stay open for a while after their last sample, since the next ones often start alike.
constexpr std::size_t kRememberedTokens = 8192;

std::size_t cached_bytes_per_token(const NetworkConfig& config) {
  if (const auto* t5 = std::get_if<T5Config>(&config)) {
    return 2 * sizeof(float) * t5->decoder_layers * t5->heads * t5->d_kv;
  }
  const auto& decoder = std::get<DecoderConfig>(config);
  return 2 * sizeof(float) * decoder.windows.size() * decoder.key_heads * decoder.head_width;
}

struct BatchLimit {
  std::size_t samples = 0;
  std::size_t tokens = SIZE_MAX;  // Whose keys and values fit in a worker's share of the memory.

  std::size_t operator()(const SampleRequest& request) const {
    return std::min(samples,
                    tokens / (request.prompt_ids.size() + request.decoding.max_new_tokens));
  }
};

// One worker's samples under way. A finished one makes room for another at the next step.
class Batch {
 public:
  Batch(Forward& forward, const Tokenizer& tokenizer, SampleWorkers& workers)
      : forward_(&forward), tokenizer_(&tokenizer), workers_(&workers) {}

  void run(const BatchLimit& limit) {
    while (const auto jobs = workers_->take(drafts_.size(), limit)) {
      admit(*jobs);
      step();
    }
  }

 private:
  struct Draft {
    SampleWorkers::Job job;
    Sequence sequence;
    Random random;
    TokenIds written{};
  };

  auto opening_of(const SampleWorkers::Job& job) const {
    return std::ranges::find(openings_, job.request->prompt_ids, &Opening::prompt);
  }

  void admit(const std::vector<SampleWorkers::Job>& jobs) {
    const std::size_t known = openings_.size();
    for (const SampleWorkers::Job& job : jobs) {
      if (opening_of(job) != openings_.end()) continue;
      openings_.push_back({.prompt = job.request->prompt_ids});
      open_tokens_ += openings_.back().prompt.size();
    }
    if (openings_.size() > known) forward_->open(openings_, known);
    for (const SampleWorkers::Job& job : jobs) {
      drafts_.push_back({job, opening_of(job)->sequence, Random(job.request->seed)});
    }
    for (; openings_.size() > 1 && open_tokens_ > kRememberedTokens; openings_.pop_front()) {
      open_tokens_ -= openings_.front().prompt.size();
    }
  }

  void step() {
    std::vector<Feed> feeds;
    std::vector<Draw> draws;
    for (Draft& draft : drafts_) {
      feeds.push_back({&draft.sequence, {&draft.sequence.next, 1}});
      draws.push_back({&draft.job.request->decoding, draft.random.uniform()});
    }
    auto draft = drafts_.begin();
    for (const TokenId token : draw_tokens(forward_->logits(forward_->read(feeds)), draws)) {
      const std::optional<Reply> reply = extend(*draft, token);
      if (reply) workers_->finish(draft->job, *reply);
      draft = reply ? drafts_.erase(draft) : std::next(draft);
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
                first_line(tokenizer_->decode(draft.written));
    }
    if (!is_over && tokens < request.decoding.max_new_tokens) return std::nullopt;
    return Reply{tokenizer_->decode(draft.written),
                 is_over ? Reply::End::kFinished : Reply::End::kCutOff, tokens};
  }

  Forward* forward_;
  const Tokenizer* tokenizer_;
  SampleWorkers* workers_;
  std::deque<Opening> openings_;
  std::size_t open_tokens_ = 0;
  std::list<Draft> drafts_;
};

}  // namespace

std::unique_ptr<Sampler> load_local_sampler(const LocalModel& model,
                                            std::shared_ptr<const Tokenizer> tokenizer) {
  const auto network = std::make_shared<LocalNetwork>(model);
  const std::size_t threads = workers_for(model.options);
  const bool is_cpu = model.options.device == "cpu";
  BatchLimit limit{
      model.options.batch_samples.value_or(is_cpu ? kCpuBatchSamples : kGpuBatchSamples)};
  if (is_cpu) limit.tokens = free_memory_bytes() / threads / cached_bytes_per_token(model.config);

  auto work = [network, limit, text = std::move(tokenizer)](SampleWorkers& workers) {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    try {
      const LocalNetwork::Worker worker = network->make_worker();
      const c10::OptionalStreamGuard on_own_stream(worker.stream);
      Batch(*worker.forward, *text, workers).run(limit);
    } catch (const c10::OutOfMemoryError&) {
      throw OutOfDeviceMemory("the GPU ran out of memory; run again with a lower --batch-samples");
    }
  };
  return std::make_unique<SampleWorkers>(threads, std::move(work));
}

}  // namespace kgprobe
