#include <c10/core/CachingDeviceAllocator.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "simulated_card/card.h"

namespace kgprobe::simulated {
namespace {

// As a float of either width, this byte makes a NaN, so reading what was never written shows.
constexpr char kPoison = '\xFF';
// libtorch rounds its allocations up to this. It is also the size of the poisoned border on either
// side, which no kernel may write to.
constexpr std::size_t kGrain = 512;

struct Allocation {
  std::size_t bytes = 0;
  int gpu = 0;
  c10::StreamId stream = 0;
  std::size_t waits_before = 0;  // For that stream.
  void* host_block = nullptr;

  std::size_t charge() const { return (bytes + kGrain - 1) / kGrain * kGrain; }
};

struct Memory {
  std::recursive_mutex mutex;
  std::map<const char*, Allocation> allocations;
  std::array<std::size_t, kMaxGpus> live{};
  std::array<std::size_t, kMaxGpus> peak{};
  std::map<std::pair<int, c10::StreamId>, std::size_t> waits;
  bool is_broken = false;
};

// Never destroyed, since tensors may outlive any static object.
Memory& memory() {
  static auto* const kMemory = new Memory;
  return *kMemory;
}

void release(void* start) {
  const char* const bytes = static_cast<const char*>(start);
  const std::scoped_lock lock(memory().mutex);
  const Allocation freed = memory().allocations.extract(bytes).mapped();
  memory().live[freed.gpu] -= freed.charge();
  for (const char* border : {bytes - kGrain, bytes + freed.bytes}) {
    if (std::string_view(border, kGrain).find_first_not_of(kPoison) == std::string_view::npos)
      continue;
    std::fputs("simulated card: something wrote outside an allocation\n", stderr);
    std::abort();
  }
  std::free(freed.host_block);
}

class CardAllocator final : public c10::DeviceAllocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    const int gpu = current_gpu();
    const c10::Device device(c10::kCUDA, static_cast<c10::DeviceIndex>(gpu));
    if (bytes == 0) return {nullptr, device};
    std::unique_lock lock(memory().mutex);
    Allocation made{bytes, gpu, current_stream(gpu), memory().waits[{gpu, current_stream(gpu)}]};
    if (made.charge() > free_bytes(gpu)) {
      TORCH_CHECK(settings().fault != "cublas-memory",
                  "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`");
      TORCH_CHECK_WITH(OutOfMemoryError, false, "CUDA out of memory. Tried to allocate ", bytes);
    }
    // Untouched pages cost nothing, so a dry card can be larger than the host.
    std::size_t room = bytes + (3 * kGrain);
    made.host_block = settings().is_dry ? std::calloc(room, 1) : std::malloc(room);
    void* aligned = made.host_block;
    TORCH_CHECK(aligned != nullptr, "the host has too little memory for the simulated card");
    char* const start = static_cast<char*>(std::align(kGrain, 1, aligned, room)) + kGrain;
    memory().allocations[start] = made;
    memory().peak[gpu] = std::max(memory().peak[gpu], memory().live[gpu] += made.charge());
    lock.unlock();
    std::memset(start - kGrain, kPoison, kGrain + (settings().is_dry ? 0 : bytes));
    std::memset(start + bytes, kPoison, kGrain);
    return {start, start, release, device};
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  // It caches nothing, and keeps no statistics of this kind.
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const c10::DataPtr& /*data*/, c10::Stream /*stream*/) override {}
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex /*gpu*/) override {
    return {};
  }
  void resetAccumulatedStats(c10::DeviceIndex /*gpu*/) override {}
  void resetPeakStats(c10::DeviceIndex /*gpu*/) override {}
};

// A tensor is known to be pinned by having this allocator.
class PinnedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    return c10::GetAllocator(c10::kCPU)->allocate(bytes);
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

[[gnu::constructor]] void register_allocator() {
  c10::SetAllocator(c10::kCUDA, &device_allocator());
}

}  // namespace

c10::Allocator& device_allocator() {
  static CardAllocator allocator;
  return allocator;
}

c10::Allocator& pinned_allocator() {
  static PinnedAllocator allocator;
  return allocator;
}

std::size_t free_bytes(int gpu) {
  const std::scoped_lock lock(memory().mutex);
  const bool is_shared = passes_begun() > 0 && passes_begun() <= settings().taken_passes;
  const std::size_t used = memory().live[gpu] + (is_shared ? settings().taken_bytes : 0);
  return settings().bytes - std::min(used, settings().bytes);
}

std::size_t peak_bytes(int gpu) {
  const std::scoped_lock lock(memory().mutex);
  return memory().peak[gpu];
}

void check_access(int gpu, const void* start, std::size_t bytes) {
  if (bytes == 0) return;
  const char* const first = static_cast<const char*>(start);
  const std::scoped_lock lock(memory().mutex);
  const auto after = memory().allocations.upper_bound(first);
  TORCH_CHECK(after != memory().allocations.begin(), "an address is not the card's");
  const auto& [base, owner] = *std::prev(after);
  TORCH_CHECK(first + bytes <= base + owner.bytes, "an access goes beyond its allocation");
  TORCH_CHECK(owner.gpu == gpu, "cuda:", gpu, " was given memory of cuda:", owner.gpu);
  const std::size_t waits = memory().waits[{gpu, owner.stream}];
  TORCH_CHECK(owner.stream == current_stream(gpu) || waits > owner.waits_before,
              "a stream uses another's memory, and nothing has waited for that one");
}

void wait_for(int gpu, c10::StreamId stream) {
  const std::scoped_lock lock(memory().mutex);
  TORCH_CHECK(!memory().is_broken, "CUDA error: an illegal memory access was encountered");
  ++memory().waits[{gpu, stream}];
  ++counts().waits;
}

void break_card() {
  const std::scoped_lock lock(memory().mutex);
  memory().is_broken = true;
}

}  // namespace kgprobe::simulated
