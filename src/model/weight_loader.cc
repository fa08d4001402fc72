#include "model/weight_loader.h"

#include <ATen/ops/cat.h>

namespace kgprobe {

at::Tensor WeightLoader::keep(const at::Tensor& values) const {
  return values.to(kernels_->device(), at::kFloat, /*non_blocking=*/false, /*copy=*/true);
}

Matrix WeightLoader::pack_parts(MatrixParts parts) const {
  parts.when_read = [tensors = tensors_] { tensors->release_pages(); };
  parts.is_sensitive = is_sensitive_;
  return kernels_->pack(parts);
}

Matrix WeightLoader::fuse(const std::vector<Linear>& layers, std::int64_t inputs, bool has_bias,
                          bool is_gated) const {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const Linear& layer : layers) {
    weights.push_back(view(layer.name, {layer.outputs, inputs}));
    if (has_bias) biases.push_back(keep(bias(layer.name, layer.outputs)));
  }
  return pack_parts({.weights = weights,
                     .bias = has_bias ? at::cat(biases) : at::Tensor(),
                     .is_gated = is_gated});
}

}  // namespace kgprobe
