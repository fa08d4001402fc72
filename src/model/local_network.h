#pragma once

#include <c10/core/Stream.h>

#include <functional>

#include "model/forward.h"
#include "model/local_models.h"
#include "model/safetensors.h"

namespace kgprobe {

/// The options' device and dtype are no longer "auto".
std::unique_ptr<Kernels> make_kernels(const ModelOptions& options);

/// A language model's weights on their device, for any number of threads.
class LocalNetwork {
 public:
  /// One thread's forward pass. On a GPU, it runs on that stream.
  struct Worker {
    std::optional<c10::Stream> stream;
    std::unique_ptr<Forward> forward;
  };

  explicit LocalNetwork(const LocalModel& model);

  Worker make_worker() const;

 private:
  ModelOptions options_;
  Safetensors tensors_;  // Some of the weights are read in place.
  std::function<std::unique_ptr<Forward>(std::unique_ptr<Kernels>)> make_forward_;
};

}  // namespace kgprobe
