#pragma once

#include "model/cuda/program.h"
#include "model/kernels/kernels.h"

namespace kgprobe::cuda {

/// The most that one product's logits take. More rows are done in turns.
constexpr std::size_t kLogitBytes = std::size_t{1} << 28U;

/// cuBLAS's products, through ATen, and the program's kernels for all between them. Activations
/// have the program's type. Weights are packed as ATen's kernels pack them, so either can use the
/// other's.
std::unique_ptr<Kernels> make_tuned_kernels(std::shared_ptr<const Program> program,
                                            at::ScalarType weight_type);

}  // namespace kgprobe::cuda
