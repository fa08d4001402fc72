#include "model/kernel_choice.h"

#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <fmt/format.h>

#include <chrono>

#include "base/log.h"
#include "model/cuda/driver.h"

namespace kgprobe {
namespace {

cuda::CheckShape check_shape(const T5Config& config) {
  return {config.d_kv, 1, config.d_model, config.activation};
}

cuda::CheckShape check_shape(const DecoderConfig& config) {
  return {config.head_width, config.heads / config.key_heads, config.width, config.activation};
}

}  // namespace

Precision precision_for(const ModelOptions& options) {
  if (options.dtype != "bfloat16") return {};
  return {at::kBFloat16, gpus_have_bfloat16(options.device) ? at::kBFloat16 : at::kFloat};
}

std::unique_ptr<Kernels> make_untuned_kernels(const ModelOptions& options, std::size_t replica) {
  if (options.device != "cpu") {
    const auto gpu = static_cast<at::DeviceIndex>(gpu_indices(options.device).at(replica));
    return make_aten_kernels({at::kCUDA, gpu}, precision_for(options));
  }
  if (options.stock_kernels) return make_aten_kernels(at::kCPU, precision_for(options));
  return make_cpu_kernels(best_arithmetic(options.dtype),
                          options.threads.value_or(cores_at_hand()));
}

KernelChoice::KernelChoice(const LocalModel& model, std::size_t replica)
    : options_(model.options),
      replica_(replica),
      streams_weights_(model.streams_weights),
      shape_(std::visit([](const auto& one) { return check_shape(one); }, model.config)) {
  // Streamed weights serve the float32 check, which is worth more for sharing no kernel with the
  // run.
  if (options_.device == "cpu" || streams_weights_) return;
  if (options_.stock_kernels) {
    reason_ = "`stock_kernels` is set";
    return;
  }
  compiling_ = std::async(std::launch::async,
                          [gpu = gpu_indices(options_.device).at(replica),
                           type = precision_for(options_).products, width = shape_.head_width] {
                            return std::make_shared<const cuda::Program>(gpu, type, width);
                          });
}

void KernelChoice::settle() {
  if (!compiling_.valid()) return;
  const int gpu = gpu_indices(options_.device).at(replica_);
  const std::string name = fmt::format("cuda:{} ({})", gpu, describe_gpu(gpu).name);
  try {
    program_ = compiling_.get();
    const auto start = std::chrono::steady_clock::now();
    const c10::InferenceMode no_gradients;
    const c10::DeviceGuard on_this_gpu(program_->device());
    reason_ = cuda::find_difference(*make(), shape_).value_or("");
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (reason_.empty()) {
      log_info(
          fmt::format("{}: the tuned kernels passed their check in {:.2f} s", name, taken.count()));
      return;
    }
  } catch (const std::exception& error) {
    reason_ = cuda::summary_of(error);
  }
  program_.reset();
  // After a kernel's fault, CUDA refuses the process everything, so there is no falling back.
  try {
    cuda::wait_for_stream(gpu);
  } catch (const c10::Error& error) {
    throw std::runtime_error(fmt::format("{} has failed ({}); run again with --stock-kernels", name,
                                         cuda::summary_of(error)));
  }
  log_warning(
      fmt::format("{}: using the plain kernels, which are slower, in place of the tuned ones: {}",
                  name, reason_));
}

std::unique_ptr<Kernels> KernelChoice::make() const {
  if (program_) return cuda::make_tuned_kernels(program_, precision_for(options_).weights);
  if (!streams_weights_) return make_untuned_kernels(options_, replica_);
  return make_streamed_kernels(
      [options = options_, replica = replica_] { return make_untuned_kernels(options, replica); });
}

KernelReport KernelChoice::report() const {
  return {describe_gpu(gpu_indices(options_.device).at(replica_)), is_tuned(), reason_};
}

std::vector<KernelReport> try_gpu_kernels(const LocalModel& model) {
  at::set_num_threads(1);
  std::vector<KernelReport> reports;
  while (reports.size() < gpu_indices(model.options.device).size()) {
    KernelChoice choice(model, reports.size());
    choice.settle();
    reports.push_back(choice.report());
  }
  return reports;
}

}  // namespace kgprobe
