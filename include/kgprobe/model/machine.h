#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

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

struct Gpu {
  int index = 0;
  std::string name;
  int capability = 0;  ///< 90 for compute capability 9.0.
  std::size_t bytes = 0;
};

Gpu describe_gpu(int index);
/// How much of its memory this process could take now.
std::size_t free_gpu_bytes(int index);
/// Those that a resolved device names: none for "cpu".
std::vector<int> gpu_indices(const std::string& device);
/// Whether none of those is older than bfloat16.
bool gpus_have_bfloat16(const std::string& device);

/// Such as "2.10.0".
std::string libtorch_version();

}  // namespace kgprobe
