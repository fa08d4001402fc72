#include "model/local_network.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <fmt/format.h>

#include "model/cuda/driver.h"
#include "model/decoder/weights.h"
#include "model/memory_plan.h"
#include "model/t5/weights.h"

namespace kgprobe {

LocalNetwork::LocalNetwork(LocalModel model)
    : model_(std::move(model)),
      cores_(is_on_gpu() ? 1 : workers_per_replica(model_)),
      tensors_(model_.weight_files) {
  // Each worker has a core to itself, which beats threads inside operations this small.
  at::set_num_threads(1);
  const c10::InferenceMode no_gradients;
  const bool has_replicas = is_on_gpu() && !model_.streams_weights;
  while (replicas_.size() < (has_replicas ? gpu_indices(model_.options.device).size() : 1))
    replicas_.push_back({KernelChoice(model_, replicas_.size())});
  for (Replica& replica : replicas_) load(replica);
  if (!model_.calibration.empty()) make_forward(0)->score(model_.calibration);
}

void LocalNetwork::load(Replica& replica) const {
  const std::unique_ptr<Kernels> packer = replica.kernels.make();
  replica.device = packer->device();
  const WeightLoader loader(tensors_, *packer);
  const auto load_with = [&](const auto& config) {
    replica.make_forward = [weights = load_weights(config, loader)](std::unique_ptr<Kernels> own) {
      return kgprobe::make_forward(weights, std::move(own));
    };
  };
  try {
    std::visit(load_with, model_.config);
  } catch (const std::exception& error) {
    if (!cuda::is_out_of_memory(error)) throw;
    throw OutOfDeviceMemory(fmt::format(
        "the weights do not fit in the free memory of {}; {}see `kgprobe doctor --model`, or serve "
        "the model",
        replica.device.str(), model_.options.dtype == "float32" ? "use --dtype bfloat16, " : ""));
  }
  if (!is_on_gpu()) return;
  replica.kernels.settle();
  // The workers' streams do not wait for the one that loaded the weights.
  cuda::wait_for_stream(replica.device.index());
}

std::size_t LocalNetwork::free_bytes(std::size_t replica) const {
  return is_on_gpu() ? free_gpu_bytes(replicas_[replica].device.index()) : free_memory_bytes();
}

std::unique_ptr<Forward> LocalNetwork::make_forward(std::size_t replica) const {
  return replicas_[replica].make_forward(replicas_[replica].kernels.make());
}

std::optional<c10::Stream> LocalNetwork::make_stream(std::size_t replica) const {
  if (!is_on_gpu()) return std::nullopt;
  return c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(replicas_[replica].device);
}

}  // namespace kgprobe
