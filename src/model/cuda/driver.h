#pragma once

#include <exception>

#include "model/cuda/api.h"

namespace kgprobe::cuda {

/// Loaded and initialised at the first call.
const Driver& driver();
/// Throws, with the driver's own words, unless the status is success.
void check(int status, const char* function);

template <typename Function, typename... Arguments>
void call(const Function& function, Arguments... arguments) {
  check(function(arguments...), function.name());
}

/// Makes a GPU's primary context, which is also libtorch's, current on this thread for a while.
class ContextScope {
 public:
  explicit ContextScope(int gpu);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();
};

/// Waits for this thread's stream on that GPU.
void wait_for_stream(int gpu);

/// Whether it comes from libtorch's allocator, from cuBLAS's or from the driver's.
bool is_out_of_memory(const std::exception& error);
/// Its message without libtorch's advice and backtrace.
std::string summary_of(const std::exception& error);

}  // namespace kgprobe::cuda
