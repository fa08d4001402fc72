#pragma once

#include <functional>
#include <map>
#include <string>

namespace kgprobe::simulated {

struct Launch {
  int gpu = 0;
  int blocks_x = 0;
  int blocks_y = 0;
  int threads = 0;
  const void* arguments = nullptr;
};

struct Kernel {
  int max_threads = 0;
  /// Checks and counts the memory that the arguments name, and then runs the kernel's own source.
  std::function<void(const Launch&)> run;
};

/// Every variant of every kernel, by its name in a module.
const std::map<std::string, Kernel>& all_kernels();

}  // namespace kgprobe::simulated
