#pragma once

#include <ATen/record_function.h>
#include <c10/core/Stream.h>

#include <functional>

#include "model/forward.h"
#include "model/kernel_choice.h"
#include "model/kernels/spare_cores.h"
#include "model/safetensors.h"

namespace kgprobe {

/// A language model's weights, with a replica on each device, for any number of threads.
class LocalNetwork {
 public:
  explicit LocalNetwork(LocalModel model);

  const LocalModel& model() const { return model_; }
  bool is_on_gpu() const { return model_.options.device != "cpu"; }
  std::size_t replicas() const { return replicas_.size(); }
  const KernelChoice& kernels(std::size_t replica) const { return replicas_[replica].kernels; }
  /// What its device could still give.
  std::size_t free_bytes(std::size_t replica) const;

  SpareCores& cores() const { return cores_; }
  /// For one thread. It allocates only as it runs.
  std::unique_ptr<Forward> make_forward(std::size_t replica) const;
  /// One to run that on; none for a CPU.
  std::optional<c10::Stream> make_stream(std::size_t replica) const;

 private:
  struct Replica {
    KernelChoice kernels;
    at::Device device = at::kCPU;
    /// Holds the weights that its forward passes point to.
    std::function<std::unique_ptr<Forward>(std::unique_ptr<Kernels>)> make_forward{};
  };

  void load(Replica& replica) const;

  LocalModel model_;
  mutable SpareCores cores_;
  Safetensors tensors_;  // Some of the weights are read in place.
  std::vector<Replica> replicas_;
};

/// While it lasts, tells libtorch's profilers that this thread is in a pass over so many tokens.
class PassMarker {
 public:
  PassMarker(const char* kind, std::size_t tokens) {
    if (!record_.isActive()) return;
    const c10::IValue count(static_cast<std::int64_t>(tokens));
    record_.before(kind, c10::ArrayRef<const c10::IValue>(&count, 1));
  }

 private:
  at::RecordFunction record_{at::RecordScope::USER_SCOPE};
};

}  // namespace kgprobe
