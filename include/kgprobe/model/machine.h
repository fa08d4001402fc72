#pragma once

#include <cstddef>
#include <string>

namespace kgprobe {

/// Unlike hardware_concurrency, this respects taskset and a cluster's allocation.
std::size_t cores_at_hand();
std::size_t memory_bytes();
/// The vector instructions that the CPU kernels use on this processor, such as "AVX2".
std::string vector_instructions();

bool has_cuda_support();
std::size_t gpu_count();
/// Turns "auto" into a device. Throws InputError for one that this machine or build lacks.
std::string resolve_device(const std::string& requested);

/// Such as "2.10.0".
std::string libtorch_version();

}  // namespace kgprobe
