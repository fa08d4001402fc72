#include "model/local_scorer.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <fmt/format.h>
#include <sched.h>
#include <torch/headeronly/version.h>

#include <mutex>

#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"
#include "model/t5/forward.h"

namespace kgprobe {
namespace {

// On a CPU, enough decoder rows to hide the reading of the weights, and little work to lose.
constexpr std::size_t kCpuBatchTokens = 1536;
constexpr std::size_t kGpuBatchTokens = 16384;

// Unlike hardware_concurrency, this respects taskset and a cluster's allocation.
std::size_t cores_at_hand() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

class LocalScorer final : public Scorer {
 public:
  LocalScorer(const T5Config& config, const Safetensors& tensors, const ModelOptions& options)
      : device_(options.device),
        dtype_(options.dtype == "float32" ? at::kFloat : at::kBFloat16),
        is_tuned_(device_.is_cpu() && dtype_ == at::kFloat && !options.stock_kernels),
        workers_(device_.is_cpu() ? options.threads.value_or(cores_at_hand()) : 1),
        batch_tokens_(
            options.batch_tokens.value_or(device_.is_cpu() ? kCpuBatchTokens : kGpuBatchTokens)),
        weights_(load_t5_weights(config, tensors, *make_kernels())) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    std::unique_ptr<T5Forward> forward = borrow_forward();
    std::vector<Logprobs> scores = forward->score(batch);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(forward));
    return scores;
  }

  std::size_t workers() const override { return workers_; }
  std::size_t batch_tokens() const override { return batch_tokens_; }

 private:
  std::unique_ptr<Kernels> make_kernels() const {
    return is_tuned_ ? make_cpu_kernels() : make_aten_kernels(device_, dtype_);
  }

  std::unique_ptr<T5Forward> borrow_forward() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<T5Forward>(weights_, make_kernels());
    std::unique_ptr<T5Forward> forward = std::move(idle_.back());
    idle_.pop_back();
    return forward;
  }

  at::Device device_;
  at::ScalarType dtype_;
  bool is_tuned_;
  std::size_t workers_;
  std::size_t batch_tokens_;
  T5Weights weights_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<T5Forward>> idle_;
};

}  // namespace

std::string resolve_device(const std::string& requested) {
  if (requested == "cpu") return requested;
  const std::size_t gpus = gpu_count();
  if (requested == "auto") return gpus > 0 ? "cuda" : "cpu";
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    if (requested == "cuda" || requested == fmt::format("cuda:{}", gpu)) return requested;
  }
  if (!requested.starts_with("cuda")) {
    throw InputError(
        fmt::format("there is no device \"{}\"; use auto, cpu, cuda or cuda:N", requested));
  }
  throw InputError(fmt::format("--device {} needs a GPU, but {}; use --device cpu", requested,
                               at::detail::getCUDAHooks().isBuilt()
                                   ? "CUDA finds " + counted(gpus, "GPU")
                                   : "this kgprobe was built without CUDA"));
}

std::unique_ptr<Scorer> load_local_scorer(const T5Config& config,
                                          const std::vector<Path>& weight_files,
                                          const ModelOptions& options) {
  // Each worker has a core to itself, which beats threads inside operations this small.
  at::set_num_threads(1);
  const c10::InferenceMode no_gradients;
  return std::make_unique<LocalScorer>(config, Safetensors(weight_files), options);
}

std::size_t gpu_count() { return at::hasCUDA() ? at::getNumGPUs() : 0; }

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace kgprobe
