#pragma once

#include <chrono>
#include <functional>

namespace kgprobe {

inline double seconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace kgprobe
