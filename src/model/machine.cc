#include "kgprobe/model/machine.h"

#include <ATen/Context.h>
#include <fmt/format.h>
#include <sched.h>
#include <torch/headeronly/version.h>
#include <unistd.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {

std::size_t cores_at_hand() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::size_t memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

bool has_cuda_support() { return at::detail::getCUDAHooks().isBuilt(); }

std::size_t gpu_count() { return at::hasCUDA() ? at::getNumGPUs() : 0; }

std::string resolve_device(const std::string& requested) {
  if (requested == "cpu") return requested;
  const std::size_t gpus = gpu_count();
  if (requested == "auto") return gpus > 0 ? "cuda" : "cpu";
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    if (requested == "cuda" || requested == fmt::format("cuda:{}", gpu)) return requested;
  }
  if (!requested.starts_with("cuda")) {
    throw InputError(
        fmt::format("there is no device \"{}\"; use auto, cpu, cuda or cuda:N", requested));
  }
  throw InputError(fmt::format("--device {} needs a GPU, but {}; use --device cpu", requested,
                               has_cuda_support() ? "CUDA finds " + counted(gpus, "GPU")
                                                  : "this kgprobe was built without CUDA"));
}

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace kgprobe
