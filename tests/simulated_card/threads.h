#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "model/cuda/device/arguments.h"

// Runs a kernel's threads as coroutines on the calling thread. Each runs until it must meet others,
// so a missing barrier gives wrong numbers, and threads that meet at different places are a fault.
namespace kgprobe::simulated {

struct Place {
  int thread = 0;
  int threads = 0;
  int block_x = 0;
  int block_y = 0;
};

/// The running thread's.
extern constinit thread_local Place place;

void run_grid(int blocks_x, int blocks_y, int threads, const std::function<void()>& kernel);

/// Poisoned at the start of each block.
void* block_memory(std::size_t bytes);
void meet_block();

using Lanes = std::array<void*, cuda::kWarp>;
/// Returns once the warp's every lane has called this, and `combine` has had each one's operands.
void meet_warp(void (*combine)(const Lanes&), void* operands);

}  // namespace kgprobe::simulated
