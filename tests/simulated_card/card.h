#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/Stream.h>

#include <string>

// A stand-in for CUDA and for libtorch's CUDA back end, on the host's memory and cores. Preloaded
// under the CPU build, it lets `--device cuda` run. docs/gpu.md describes its settings.
namespace kgprobe::simulated {

constexpr int kMaxGpus = 8;

struct Settings {
  int gpus = 0;
  int capability = 0;
  std::size_t bytes = 0;
  /// Whether passes skip their arithmetic, and weights their copying.
  bool is_dry = false;
  std::string fault;
  /// What another program takes from the start of the first pass, and for how many passes.
  std::size_t taken_bytes = 0;
  std::size_t taken_passes = 0;
  std::string counts_file;
};

const Settings& settings();

/// What this thread has done since its pass began.
struct Counts {
  bool is_in_pass = false;
  std::int64_t launches = 0;
  std::int64_t waits = 0;
  double matrix_flop = 0;
  double other_bytes = 0;
};

Counts& counts();
/// Over all threads, with those that failed.
std::size_t passes_begun();
inline bool skips_arithmetic() { return settings().is_dry && counts().is_in_pass; }

int current_gpu();
c10::StreamId current_stream(int gpu);

c10::Allocator& device_allocator();
std::size_t free_bytes(int gpu);
std::size_t peak_bytes(int gpu);
/// Throws unless those bytes lie within one live allocation on that GPU, and the current stream may
/// use it: it is its own, or its own stream has been waited for since.
void check_access(int gpu, const void* start, std::size_t bytes);
/// The host waits for that stream. Throws if a kernel has faulted.
void wait_for(int gpu, c10::StreamId stream);
/// As after an illegal address, every later wait fails.
void break_card();

c10::Allocator& pinned_allocator();

}  // namespace kgprobe::simulated
