#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string_view>

#include "model/cuda/api.h"
#include "model/cuda/source.h"

namespace kgprobe::cuda {

struct Grid {
  std::int64_t x = 1;
  std::int64_t y = 1;
};

/// kgprobe's kernels, compiled for one GPU and loaded there for the life of the process.
/// Thread-safe.
class Program {
 public:
  /// For activations of `type`, and heads of that width. Throws if it cannot be done.
  Program(int gpu, at::ScalarType type, std::int64_t head_width);

  at::Device device() const { return {at::kCUDA, static_cast<at::DeviceIndex>(gpu_)}; }
  at::ScalarType type() const { return variant_.is_bfloat16 ? at::kBFloat16 : at::kFloat; }
  const Variant& variant() const { return variant_; }

  /// On libtorch's current stream, so in order with its operations.
  template <typename Arguments>
  void launch(Arguments arguments, Grid grid, int threads = Arguments::kMaxThreads) const {
    launch(functions_.at(Arguments::kName), &arguments, grid, threads);
  }

  /// The start of a matrix of activations. Throws unless the kernels can take it.
  void* rows_of(const at::Tensor& x) const { return checked(x, type()); }
  /// The same for float32, of one or two dimensions. Null if the tensor is undefined.
  float* floats_of(const at::Tensor& x) const {
    return x.defined() ? static_cast<float*>(checked(x, at::kFloat)) : nullptr;
  }

 private:
  void launch(Handle function, void* arguments, Grid grid, int threads) const;
  void* checked(const at::Tensor& x, at::ScalarType wanted) const;

  int gpu_;
  Variant variant_;
  std::map<std::string_view, Handle> functions_;
};

/// Enough whole warps to give each a chunk of a row, if a block may have so many.
template <typename Arguments>
int threads_for_row(std::int64_t width) {
  const std::int64_t warps = ((width - 1) / kChunk / kWarp) + 1;
  return static_cast<int>(std::min<std::int64_t>(warps * kWarp, Arguments::kMaxThreads));
}

}  // namespace kgprobe::cuda
