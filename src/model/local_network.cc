#include "model/local_network.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "kgprobe/base/strings.h"
#include "model/decoder/forward.h"
#include "model/t5/forward.h"

namespace kgprobe {

std::unique_ptr<Kernels> make_kernels(const ModelOptions& options, std::size_t replica) {
  if (options.device == "cpu" && !options.stock_kernels) {
    return make_cpu_kernels(best_arithmetic(options.dtype), workers_for(options));
  }
  const std::string device(split(options.device, ',').at(replica));
  return make_aten_kernels(device == "cuda" ? "cuda:0" : device,
                           options.dtype == "float32" ? at::kFloat : at::kBFloat16);
}

LocalNetwork::LocalNetwork(const LocalModel& model)
    : options_(model.options), tensors_(model.weight_files) {
  // Each worker has a core to itself, which beats threads inside operations this small.
  at::set_num_threads(1);
  const c10::InferenceMode no_gradients;
  while (replicas_.size() < split(options_.device, ',').size()) add_replica(model.config);
  if (!model.calibration.empty()) make_worker().forward->score(model.calibration);
}

void LocalNetwork::add_replica(const NetworkConfig& config) {
  const std::unique_ptr<Kernels> kernels = make_kernels(options_, replicas_.size());
  const WeightLoader loader(tensors_, *kernels);
  const auto load = [&](const auto& own_config) {
    replicas_.emplace_back(
        [weights = load_weights(own_config, loader)](std::unique_ptr<Kernels> own) {
          return make_forward(weights, std::move(own));
        });
  };
  try {
    std::visit(load, config);
  } catch (const c10::OutOfMemoryError&) {
    throw OutOfDeviceMemory(
        "the weights do not fit in the GPU's memory; see `kgprobe doctor --model`, or serve the "
        "model");
  }
  // The workers' streams do not wait for the one that loaded the weights.
  const at::Device device = kernels->device();
  if (device.is_cuda()) c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
}

LocalNetwork::Worker LocalNetwork::make_worker() const {
  const std::size_t replica = workers_made_++ % replicas_.size();
  std::unique_ptr<Kernels> kernels = make_kernels(options_, replica);
  const at::Device device = kernels->device();
  Worker worker{.stream = {}, .forward = replicas_[replica](std::move(kernels))};
  if (device.is_cuda()) {
    worker.stream = c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
  }
  return worker;
}

}  // namespace kgprobe
