#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>

#include <algorithm>
#include <mutex>

#include "kgprobe/model/machine.h"
#include "model/batch_splitter.h"
#include "model/kernels/narrowing.h"
#include "model/local_network.h"
#include "model/logits.h"

namespace kgprobe {
namespace {

// On a CPU, enough decoder rows to hide the reading of the weights, and little work to lose.
constexpr std::size_t kCpuBatchTokens = 1536;
constexpr std::size_t kGpuBatchTokens = 16384;
// Each has its own stream, so one's transfers and host work overlap the other's kernels.
constexpr std::size_t kGpuWorkers = 2;

std::size_t batch_tokens_for(const ModelOptions& options) {
  return options.batch_tokens.value_or(options.device == "cpu" ? kCpuBatchTokens : kGpuBatchTokens);
}

double bytes_per_weight(const std::string& dtype) {
  if (dtype == "int8")
    return best_arithmetic(dtype) == Arithmetic::kInt8InShorts ? 1 + (1.0 / kGroupWords) : 1;
  return dtype == "bfloat16" ? 2 : 4;
}

class LocalScorer final : public Scorer {
 public:
  explicit LocalScorer(const LocalModel& model)
      : options_(model.options),
        workers_(workers_for(options_)),
        is_decoder_(std::holds_alternative<DecoderConfig>(model.config)),
        network_(model) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    return splitter_.score(batch, [&](std::span<const ScoreRequest> part) {
      return attempt([&](Forward& forward) { return forward.score(part); });
    });
  }

  TextMeasure measure(const ScoreRequest& text) override {
    const auto measured = attempt([&](Forward& forward) { return measure_text(forward, text); });
    if (measured) return *measured;
    throw OutOfDeviceMemory("the GPU has too little memory for this text; lower --max-tokens");
  }

  std::size_t workers() const override { return workers_; }
  std::size_t batch_tokens() const override { return batch_tokens_for(options_); }
  bool shares_prefixes() const override { return is_decoder_; }

 private:
  // Returns nothing if memory ran out.
  template <typename Work>
  std::optional<std::invoke_result_t<Work, Forward&>> attempt(const Work& work) {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    LocalNetwork::Worker worker = borrow_worker();
    try {
      const c10::OptionalStreamGuard on_own_stream(worker.stream);
      auto result = work(*worker.forward);
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(worker));
      return result;
    } catch (const c10::OutOfMemoryError&) {
      return std::nullopt;  // The worker goes, and its buffers with it.
    }
  }

  LocalNetwork::Worker borrow_worker() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return network_.make_worker();
    LocalNetwork::Worker worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  ModelOptions options_;
  std::size_t workers_;
  bool is_decoder_;
  LocalNetwork network_;
  BatchSplitter splitter_;
  std::mutex mutex_;
  std::vector<LocalNetwork::Worker> idle_;
};

}  // namespace

std::size_t workers_for(const ModelOptions& options) {
  if (options.device == "cpu") return options.threads.value_or(cores_at_hand());
  return kGpuWorkers * (std::ranges::count(options.device, ',') + 1);
}

std::unique_ptr<Scorer> load_local_scorer(const LocalModel& model) {
  return std::make_unique<LocalScorer>(model);
}

std::size_t estimate_memory(const NetworkConfig& config, const ModelOptions& options) {
  constexpr std::size_t kProgramBytes = 150'000'000;
  // A batch's buffers hold about this many floats for each token and column of the model's width.
  const std::size_t floats = options.device == "cpu" ? 12 : 24;
  const auto* t5 = std::get_if<T5Config>(&config);
  const std::size_t width = t5 != nullptr ? t5->d_model : std::get<DecoderConfig>(config).width;
  const double weights = parameter_count(config) * bytes_per_weight(options.dtype);
  return kProgramBytes + static_cast<std::size_t>(weights) +
         (workers_for(options) * batch_tokens_for(options) * width * floats * sizeof(float));
}

}  // namespace kgprobe
