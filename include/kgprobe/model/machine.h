#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kgprobe {

/// Unlike hardware_concurrency, this respects taskset and a cluster's allocation.
std::size_t cores_at_hand();
/// The machine's memory, or less if a container or a cluster's job has a limit.
std::size_t memory_bytes();
/// How much of that this process could take now.
std::size_t free_memory_bytes();
/// Such as "AMD EPYC 9654".
std::string processor_name();
/// The vector instructions that the CPU kernels use on this processor, such as "AVX2".
std::string vector_instructions();
/// How they multiply weights of `dtype`: its own name, unless the processor lacks the instruction.
std::string cpu_products(std::string_view dtype);

bool has_cuda_support();
std::size_t gpu_count();
/// Turns "auto" into a device. Throws InputError for one that this machine or build lacks.
std::string resolve_device(const std::string& requested);

/// Such as "2.10.0".
std::string libtorch_version();

}  // namespace kgprobe
