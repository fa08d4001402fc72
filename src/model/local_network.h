#pragma once

#include <c10/core/Stream.h>

#include <atomic>
#include <functional>

#include "model/forward.h"
#include "model/local_models.h"
#include "model/safetensors.h"

namespace kgprobe {

/// For one of the options' devices. Those and the dtype are no longer "auto".
std::unique_ptr<Kernels> make_kernels(const ModelOptions& options, std::size_t replica = 0);

/// A language model's weights, with a replica on each device, for any number of threads.
class LocalNetwork {
 public:
  /// One thread's forward pass. On a GPU, it runs on that stream.
  struct Worker {
    std::optional<c10::Stream> stream;
    std::unique_ptr<Forward> forward;
  };

  explicit LocalNetwork(const LocalModel& model);

  /// The replicas take turns.
  Worker make_worker() const;

 private:
  void add_replica(const NetworkConfig& config);

  ModelOptions options_;
  Safetensors tensors_;  // Some of the weights are read in place.
  /// A deque, since each holds the weights that its forward passes point to.
  std::deque<std::function<std::unique_ptr<Forward>(std::unique_ptr<Kernels>)>> replicas_;
  mutable std::atomic<std::size_t> workers_made_ = 0;
};

}  // namespace kgprobe
