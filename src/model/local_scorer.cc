#include "model/local_scorer.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <mutex>

#include "kgprobe/model/machine.h"
#include "model/batch_splitter.h"
#include "model/decoder/forward.h"
#include "model/t5/forward.h"

namespace kgprobe {
namespace {

// On a CPU, enough decoder rows to hide the reading of the weights, and little work to lose.
constexpr std::size_t kCpuBatchTokens = 1536;
constexpr std::size_t kGpuBatchTokens = 16384;
// Each has its own stream, so one's transfers and host work overlap the other's kernels.
constexpr std::size_t kGpuWorkers = 2;

std::size_t workers_for(const ModelOptions& options) {
  return options.device == "cpu" ? options.threads.value_or(cores_at_hand()) : kGpuWorkers;
}

std::size_t batch_tokens_for(const ModelOptions& options) {
  return options.batch_tokens.value_or(options.device == "cpu" ? kCpuBatchTokens : kGpuBatchTokens);
}

std::unique_ptr<Kernels> make_kernels(const ModelOptions& options) {
  if (options.device == "cpu" && !options.stock_kernels) {
    return make_cpu_kernels(best_arithmetic(options.dtype));
  }
  return make_aten_kernels(options.device == "cuda" ? "cuda:0" : options.device,
                           options.dtype == "float32" ? at::kFloat : at::kBFloat16);
}

std::size_t bytes_per_weight(const std::string& dtype) {
  if (dtype == "int8") return 1;
  return dtype == "bfloat16" ? 2 : 4;
}

template <typename Weights>
class LocalScorer final : public Scorer {
 public:
  template <typename Config>
  LocalScorer(const Config& config, const std::vector<Path>& files, const ModelOptions& options)
      : options_(options),
        workers_(workers_for(options)),
        tensors_(files),
        weights_(load_weights(
            config, WeightLoader(tensors_, *make_kernels(options), /*is_delicate=*/kIsDecoder))) {
    // The workers' streams do not wait for the one that loaded the weights.
    const at::Device device = make_kernels(options)->device();
    if (device.is_cuda())
      c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
  }

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    return splitter_.score(batch, std::bind_front(&LocalScorer::attempt, this));
  }

  std::size_t workers() const override { return workers_; }
  std::size_t batch_tokens() const override { return batch_tokens_for(options_); }
  bool shares_prefixes() const override { return kIsDecoder; }

 private:
  static constexpr bool kIsDecoder = std::is_same_v<Weights, DecoderWeights>;
  struct Worker {
    std::optional<c10::Stream> stream;
    std::unique_ptr<Forward> forward;
  };

  std::optional<std::vector<Logprobs>> attempt(std::span<const ScoreRequest> batch) {
    Worker worker = borrow_worker();
    try {
      const c10::OptionalStreamGuard on_own_stream(worker.stream);
      std::vector<Logprobs> scores = worker.forward->score(batch);
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(worker));
      return scores;
    } catch (const c10::OutOfMemoryError&) {
      return std::nullopt;  // The worker goes, and its buffers with it.
    }
  }

  Worker borrow_worker() {
    const std::scoped_lock lock(mutex_);
    Worker worker;
    if (idle_.empty()) {
      std::unique_ptr<Kernels> kernels = make_kernels(options_);
      const at::Device device = kernels->device();
      if (device.is_cuda())
        worker.stream = c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
      worker.forward = make_forward(weights_, std::move(kernels));
    } else {
      worker = std::move(idle_.back());
      idle_.pop_back();
    }
    return worker;
  }

  ModelOptions options_;
  std::size_t workers_;
  Safetensors tensors_;  // Some of the weights are read in place.
  Weights weights_;
  BatchSplitter splitter_;
  std::mutex mutex_;
  std::vector<Worker> idle_;
};

}  // namespace

std::unique_ptr<Scorer> load_local_scorer(const NetworkConfig& config,
                                          const std::vector<Path>& weight_files,
                                          const ModelOptions& options,
                                          std::span<const ScoreRequest> calibration) {
  // Each worker has a core to itself, which beats threads inside operations this small.
  at::set_num_threads(1);
  const c10::InferenceMode no_gradients;
  try {
    std::unique_ptr<Scorer> scorer;
    if (const auto* t5 = std::get_if<T5Config>(&config)) {
      scorer = std::make_unique<LocalScorer<T5Weights>>(*t5, weight_files, options);
    } else {
      scorer = std::make_unique<LocalScorer<DecoderWeights>>(std::get<DecoderConfig>(config),
                                                             weight_files, options);
    }
    scorer->score(calibration);
    return scorer;
  } catch (const c10::OutOfMemoryError&) {
    throw OutOfDeviceMemory(
        "the weights do not fit in the GPU's memory; see `kgprobe doctor --model`, or serve the "
        "model");
  }
}

std::size_t estimate_memory(const NetworkConfig& config, const ModelOptions& options) {
  constexpr std::size_t kProgramBytes = 150'000'000;
  // A batch's buffers hold about this many floats for each token and column of the model's width.
  const std::size_t floats = options.device == "cpu" ? 12 : 24;
  const auto* t5 = std::get_if<T5Config>(&config);
  const std::size_t width = t5 != nullptr ? t5->d_model : std::get<DecoderConfig>(config).width;
  const std::size_t parameters =
      std::visit([](const auto& one) { return one.parameter_count(); }, config);
  return kProgramBytes + (parameters * bytes_per_weight(options.dtype)) +
         (workers_for(options) * batch_tokens_for(options) * width * floats * sizeof(float));
}

}  // namespace kgprobe
