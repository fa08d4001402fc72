#pragma once

#include <future>

#include "model/cuda/tuned_kernels.h"
#include "model/local_models.h"

namespace kgprobe {

// In all of these, the options' device and dtype are no longer "auto".

/// On a GPU that cannot multiply bfloat16, the products are float32.
Precision precision_for(const ModelOptions& options);

/// For the options' device, or one of its list: the CPU's own kernels, or else ATen's. They pack
/// weights as the tuned ones do.
std::unique_ptr<Kernels> make_untuned_kernels(const ModelOptions& options, std::size_t replica = 0);

/// Which kernels run a model on one device. On a GPU, the tuned ones must first prove themselves.
class KernelChoice {
 public:
  /// Starts to compile them, so that the caller can load the weights meanwhile.
  KernelChoice(const LocalModel& model, std::size_t replica);

  /// Compares them with ATen's on the card, and logs the outcome. Until then, `make` gives ATen's.
  void settle();

  std::unique_ptr<Kernels> make() const;
  bool is_tuned() const { return program_ != nullptr; }
  /// For a GPU only.
  KernelReport report() const;

 private:
  ModelOptions options_;
  std::size_t replica_;
  bool streams_weights_;
  cuda::CheckShape shape_;
  std::future<std::shared_ptr<const cuda::Program>> compiling_;
  std::shared_ptr<const cuda::Program> program_;
  std::string reason_;
};

}  // namespace kgprobe
