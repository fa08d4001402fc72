#pragma once

#include <string>
#include <vector>

#include "model/kernels/kernels.h"
#include "model/safetensors.h"

namespace kgprobe {

/// Brings a checkpoint's tensors to the kernels' device and layout. Names leave out ".weight".
class WeightLoader {
 public:
  WeightLoader(const Safetensors& tensors, const Kernels& kernels)
      : tensors_(&tensors), kernels_(&kernels) {}

  /// One that marks its matrices so; see MatrixParts. Causal layers gain most from it.
  WeightLoader with_sensitivity(bool is_sensitive) const {
    WeightLoader loader = *this;
    loader.is_sensitive_ = is_sensitive;
    return loader;
  }

  bool has(const std::string& name) const { return tensors_->has(name + ".weight"); }
  /// In place, and in its stored type.
  at::Tensor view(const std::string& name, at::IntArrayRef shape) const {
    return tensors_->view(name + ".weight", shape);
  }

  at::Tensor bias(const std::string& name, std::int64_t width) const {
    return tensors_->view(name + ".bias", {width});
  }

  /// A float32 copy on the device.
  at::Tensor keep(const at::Tensor& values) const;
  at::Tensor gain(const std::string& name, std::int64_t width) const {
    return keep(view(name, {width}));
  }
  at::Tensor embedding(const at::Tensor& table) const { return kernels_->keep_embedding(table); }
  /// For a table that `head` was packed from, which serves for both where it can.
  at::Tensor tied_embedding(const at::Tensor& table, const Matrix& head) const {
    return head.data.defined() ? head.data : embedding(table);
  }
  bool prefers_large_operations() const { return kernels_->prefers_large_operations(); }
  Matrix pack(const at::Tensor& weights) const { return pack_parts({.weights = {weights}}); }
  Matrix pack_parts(MatrixParts parts) const;

  struct Linear {
    std::string name;
    std::int64_t outputs = 0;
  };

  /// One matrix for layers that share their input, with their outputs side by side. With
  /// `is_gated`, they are a feed-forward block's gated pair.
  Matrix fuse(const std::vector<Linear>& layers, std::int64_t inputs, bool has_bias = false,
              bool is_gated = false) const;

 private:
  const Safetensors* tensors_;
  const Kernels* kernels_;
  bool is_sensitive_ = false;
};

}  // namespace kgprobe
