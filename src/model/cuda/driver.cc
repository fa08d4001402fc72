#include "model/cuda/driver.h"

#include <ATen/Context.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <fmt/format.h>

#include <array>
#include <map>
#include <mutex>

#include "base/strings.h"
#include "kgprobe/model/machine.h"

namespace kgprobe {
namespace cuda {
namespace {

int device_of(int gpu) {
  int device = 0;
  call(driver().device, &device, gpu);
  return device;
}

}  // namespace

const Driver& driver() {
  static const Driver kDriver = [] {
    if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr)
      throw std::runtime_error(fmt::format("NVIDIA's driver does not load: {}", dlerror()));
    const Driver loaded;
    if (const int status = loaded.init(0); status != 0)
      throw std::runtime_error(fmt::format("NVIDIA's driver does not start: error {}", status));
    return loaded;
  }();
  return kDriver;
}

void check(int status, const char* function) {
  if (status == 0) return;
  const char* text = nullptr;
  driver().error_string(status, &text);
  throw std::runtime_error(
      fmt::format("CUDA error: {} in {}", text == nullptr ? "unknown" : text, function));
}

ContextScope::ContextScope(int gpu) {
  static std::mutex mutex;
  static std::map<int, Handle> contexts;  // Kept for the life of the process, as libtorch does.
  const std::scoped_lock lock(mutex);
  Handle& context = contexts[gpu];
  if (context == nullptr) call(driver().retain_context, &context, device_of(gpu));
  call(driver().push_context, context);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the driver.
ContextScope::~ContextScope() {
  Handle context = nullptr;
  driver().pop_context(&context);
}

void wait_for_stream(int gpu) {
  const at::Device device(at::kCUDA, static_cast<at::DeviceIndex>(gpu));
  c10::impl::VirtualGuardImpl(at::kCUDA).getStream(device).synchronize();
}

bool is_out_of_memory(const std::exception& error) {
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr) return true;
  // cuBLAS may blame its own start for a lack of memory.
  const std::string summary = summary_of(error);
  return summary.starts_with("CUDA error: ") &&
         (contains(summary, "out of memory") || contains(summary, "CUBLAS_STATUS_ALLOC_FAILED") ||
          contains(summary, "cublasCreate"));
}

std::string summary_of(const std::exception& error) {
  const auto* own = dynamic_cast<const c10::Error*>(&error);
  const std::string_view text = own != nullptr ? own->msg().c_str() : error.what();
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace cuda

Gpu describe_gpu(int index) {
  const cuda::Driver& driver = cuda::driver();
  const int device = cuda::device_of(index);
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  std::size_t bytes = 0;
  cuda::call(driver.device_name, name.data(), static_cast<int>(name.size()), device);
  cuda::call(driver.device_attribute, &major, cuda::kCapabilityMajor, device);
  cuda::call(driver.device_attribute, &minor, cuda::kCapabilityMinor, device);
  cuda::call(driver.total_memory, &bytes, device);
  return {.index = index, .name = name.data(), .capability = (10 * major) + minor, .bytes = bytes};
}

std::size_t free_gpu_bytes(int index) {
  // What libtorch has freed still counts as taken until it is handed back.
  at::globalContext().lazyInitDevice(at::kCUDA);
  c10::getDeviceAllocator(at::kCUDA)->emptyCache();
  const cuda::ContextScope context(index);
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::call(cuda::driver().memory_info, &free, &total);
  return free;
}

}  // namespace kgprobe
