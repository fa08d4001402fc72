#include "model/weight_loader.h"

#include <ATen/ops/cat.h>

namespace kgprobe {

at::Tensor WeightLoader::keep(const at::Tensor& values) const {
  return values.to(kernels_->device(), at::kFloat, /*non_blocking=*/false, /*copy=*/true);
}

Matrix WeightLoader::pack(const at::Tensor& weights) const {
  Matrix matrix = kernels_->pack(weights);
  tensors_->release_pages();
  return matrix;
}

Matrix WeightLoader::fuse(const std::vector<Linear>& layers, std::int64_t inputs,
                          bool has_bias) const {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const Linear& layer : layers) {
    const at::Tensor stored = view(layer.name, {layer.outputs, inputs});
    // Joining promotes mixed types, except those of one byte.
    weights.push_back(stored.element_size() == 1 ? stored.to(at::kFloat) : stored);
    if (has_bias) biases.push_back(keep(tensors_->view(layer.name + ".bias", {layer.outputs})));
  }
  Matrix matrix = pack(weights.size() == 1 ? weights.front() : at::cat(weights));
  if (has_bias) matrix.bias = at::cat(biases);
  return matrix;
}

}  // namespace kgprobe
