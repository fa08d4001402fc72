#include "kgprobe/model/machine.h"

#include <ATen/Context.h>
#include <fmt/format.h>
#include <sched.h>
#include <torch/headeronly/version.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/files.h"

namespace kgprobe {
namespace {

// The rest of the first line that starts so, in one of Linux's status files.
std::optional<std::string> status_value(const Path& file, std::string_view start) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) return std::string(trim(line.substr(start.size())));
  }
  return std::nullopt;
}

std::optional<std::size_t> status_number(const Path& file, std::string_view start = "") {
  const auto number = parse_number(trim_end(status_value(file, start).value_or(""), " kB"));
  if (!number) return std::nullopt;
  return static_cast<std::size_t>(*number);
}

// The least that the control groups around this process allow. With `is_rest`, what they still
// allow: cached files do not count, since they give way.
std::size_t group_allowance(bool is_rest) {
  std::size_t least = SIZE_MAX;
  const auto walk_up = [&](const Path& root, Path group, const char* limit, const char* used) {
    for (bool is_root = false; !is_root; group = group.parent_path()) {
      is_root = !group.has_relative_path();
      const Path folder = root / group.relative_path();
      const std::size_t most = status_number(folder / limit).value_or(SIZE_MAX);
      const std::size_t taken =
          is_rest ? status_number(folder / "memory.stat", used).value_or(0) : 0;
      least = std::min(least, most - std::min(most, taken));
    }
  };
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const Path group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) walk_up("/sys/fs/cgroup", group, "memory.max", "anon ");
    if (contains(line, ":memory:")) {
      walk_up("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss ");
    }
  }
  return least;
}

}  // namespace

std::size_t cores_at_hand() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::size_t memory_bytes() {
  return std::min<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                               group_allowance(/*is_rest=*/false));
}

std::size_t free_memory_bytes() {
  const auto kilobytes = status_number("/proc/meminfo", "MemAvailable:");
  return std::min(kilobytes ? *kilobytes * 1024 : memory_bytes(),
                  group_allowance(/*is_rest=*/true));
}

std::string processor_name() {
  const std::string rest = status_value("/proc/cpuinfo", "model name").value_or(": unknown");
  return std::string(trim(rest.substr(1)));
}

bool has_cuda_support() { return at::detail::getCUDAHooks().isBuilt(); }

std::size_t gpu_count() { return at::hasCUDA() ? at::getNumGPUs() : 0; }

std::string resolve_device(const std::string& requested) {
  if (requested == "cpu") return requested;
  if (const auto parts = split(requested, ','); parts.size() > 1) {
    for (const std::string_view part : parts) {
      if (!part.starts_with("cuda:") || std::ranges::count(parts, part) > 1) {
        throw InputError(fmt::format(
            "--device {} will not do; a list names each GPU once, as in cuda:0,cuda:1", requested));
      }
      resolve_device(std::string(part));
    }
    return requested;
  }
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

std::vector<int> gpu_indices(const std::string& device) {
  std::vector<int> indices;
  for (const std::string_view part : split(device, ',')) {
    if (part != "cpu") indices.push_back(std::max<int>(at::Device(std::string(part)).index(), 0));
  }
  return indices;
}

bool gpus_have_bfloat16(const std::string& device) {
  return std::ranges::all_of(gpu_indices(device),
                             [](int gpu) { return describe_gpu(gpu).capability >= 80; });
}

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace kgprobe
