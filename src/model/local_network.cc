#include "model/local_network.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "model/decoder/forward.h"
#include "model/t5/forward.h"

namespace kgprobe {

std::unique_ptr<Kernels> make_kernels(const ModelOptions& options) {
  if (options.device == "cpu" && !options.stock_kernels) {
    return make_cpu_kernels(best_arithmetic(options.dtype));
  }
  return make_aten_kernels(options.device == "cuda" ? "cuda:0" : options.device,
                           options.dtype == "float32" ? at::kFloat : at::kBFloat16);
}

LocalNetwork::LocalNetwork(const LocalModel& model)
    : options_(model.options), tensors_(model.weight_files) {
  // Each worker has a core to itself, which beats threads inside operations this small.
  at::set_num_threads(1);
  const c10::InferenceMode no_gradients;
  const std::unique_ptr<Kernels> kernels = make_kernels(options_);
  const WeightLoader loader(tensors_, *kernels,
                            /*is_delicate=*/std::holds_alternative<DecoderConfig>(model.config));
  const auto load = [&](const auto& config) {
    make_forward_ = [weights = load_weights(config, loader)](std::unique_ptr<Kernels> own) {
      return make_forward(weights, std::move(own));
    };
  };
  try {
    std::visit(load, model.config);
  } catch (const c10::OutOfMemoryError&) {
    throw OutOfDeviceMemory(
        "the weights do not fit in the GPU's memory; see `kgprobe doctor --model`, or serve the "
        "model");
  }
  // The workers' streams do not wait for the one that loaded the weights.
  const at::Device device = kernels->device();
  if (device.is_cuda()) c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
  if (!model.calibration.empty()) make_worker().forward->score(model.calibration);
}

LocalNetwork::Worker LocalNetwork::make_worker() const {
  std::unique_ptr<Kernels> kernels = make_kernels(options_);
  const at::Device device = kernels->device();
  Worker worker{.stream = {}, .forward = make_forward_(std::move(kernels))};
  if (device.is_cuda()) {
    worker.stream = c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
  }
  return worker;
}

}  // namespace kgprobe
