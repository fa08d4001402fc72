#include "simulated_card/threads.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

// Saves what x86-64 asks a callee to keep, and goes on from another stack. swapcontext would make a
// system call each time, and a run switches billions of times.
extern "C" void switch_stack(void** saved, void* next);
asm(R"(.pushsection .text
.hidden switch_stack
.globl switch_stack
switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
.popsection)");

namespace kgprobe::simulated {

constinit thread_local Place place;

namespace {

using cuda::kWarp;
using Meeting = void (*)(const Lanes&);

constexpr int kMaxBlockThreads = 1024;
// Not a multiple of a page, which would put all the stacks' tops in one set of the cache.
constexpr std::size_t kStackWords = 4096 + 40;

// These only name the two meetings of a whole block, by their addresses.
void at_barrier(const Lanes& /*lanes*/) {}
void at_end(const Lanes& /*lanes*/) {}

struct Block {
  std::array<std::array<void*, kStackWords>, kMaxBlockThreads> stacks;
  std::array<void*, kMaxBlockThreads> saved;
  alignas(16) std::array<char, std::size_t{48} << 10U> memory;
  std::size_t memory_used;
  void* caller;
  const std::function<void()>* kernel;
  Lanes operands;
  Meeting warp_meeting;
  Meeting block_meeting;
  bool is_reversed;  // Every other block runs its warps from the last to the first.

  int first_thread() const { return is_reversed ? place.threads - kWarp : 0; }
};

constinit thread_local Block* block = nullptr;

// The first to come says where the meeting is.
void join(Meeting& expected, Meeting own, bool is_first) {
  if (is_first) expected = own;
  if (expected == own) return;
  std::fputs("simulated card: a kernel's threads wait for each other at different places\n",
             stderr);
  std::abort();
}

void run_thread(int thread) {
  void** const saved = &block->saved[place.thread];
  place.thread = thread;
  switch_stack(saved, block->saved[thread]);
}

void meet_all(Meeting meeting) {
  const int lane = place.thread % kWarp;
  join(block->warp_meeting, meeting, lane == 0);
  join(block->block_meeting, meeting, place.thread == block->first_thread());
  const int next_warp = place.thread - lane + (block->is_reversed ? -kWarp : kWarp);
  if (lane < kWarp - 1) {
    run_thread(place.thread + 1);
  } else if (next_warp >= 0 && next_warp < place.threads) {
    run_thread(next_warp);
  } else if (meeting == at_barrier) {
    run_thread(block->first_thread());
  } else {
    switch_stack(&block->saved[place.thread], block->caller);
  }
}

// A coroutine serves block after block.
[[noreturn]] void live() {
  while (true) {
    (*block->kernel)();
    meet_all(at_end);
  }
}

void make_coroutines() {
  thread_local const std::unique_ptr<Block> kOwned = std::make_unique_for_overwrite<Block>();
  block = kOwned.get();
  block->memory_used = block->memory.size();
  for (int thread = 0; thread < kMaxBlockThreads; ++thread) {
    // Six registers, the address to return to, and the word that a call would have pushed.
    void** const frame = &block->stacks[thread][kStackWords - 8];
    frame[6] = reinterpret_cast<void*>(live);
    block->saved[thread] = static_cast<void*>(frame);
  }
}

}  // namespace

void run_grid(int blocks_x, int blocks_y, int threads, const std::function<void()>& kernel) {
  if (block == nullptr) make_coroutines();
  block->kernel = &kernel;
  for (int y = 0; y < blocks_y; ++y) {
    for (int x = 0; x < blocks_x; ++x) {
      std::memset(block->memory.data(), 0xFF, std::exchange(block->memory_used, 0));
      block->is_reversed = (x + y) % 2 == 1;
      place = {.thread = 0, .threads = threads, .block_x = x, .block_y = y};
      place.thread = block->first_thread();
      switch_stack(&block->caller, block->saved[place.thread]);
    }
  }
}

void* block_memory(std::size_t bytes) {
  block->memory_used = bytes;
  return block->memory.data();
}

void meet_block() { meet_all(at_barrier); }

void meet_warp(void (*combine)(const Lanes&), void* operands) {
  const int lane = place.thread % kWarp;
  join(block->warp_meeting, combine, lane == 0);
  block->operands[lane] = operands;
  if (lane == kWarp - 1) combine(block->operands);
  run_thread(lane == kWarp - 1 ? place.thread - lane : place.thread + 1);
}

}  // namespace kgprobe::simulated
