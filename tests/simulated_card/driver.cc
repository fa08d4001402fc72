// The functions of NVIDIA's driver that kgprobe calls, as cuda.h declares them.

#include <cuda.h>
#include <elf.h>

#include <array>
#include <cstring>
#include <vector>

#include "simulated_card/card.h"
#include "simulated_card/kernels.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-reserved-identifier)
using namespace kgprobe::simulated;

struct CUctx_st {
  int gpu = 0;
};

struct CUfunc_st {
  int gpu = 0;
  const Kernel* kernel = nullptr;
};

struct CUmod_st {
  int gpu = 0;
  std::string image;
  std::map<std::string, CUfunc_st> functions{};
};

namespace {

thread_local std::vector<int> context_stack;

// A stream's handle is a number, which also tells its GPU.
std::uintptr_t handle_of_current_stream(int gpu) {
  return current_stream(gpu) == 0 ? 0 : (current_stream(gpu) * kMaxGpus) + gpu;
}

// Real machine code is an ELF file, whose two tables come last. The stand-in for NVRTC gives text.
std::string image_at(const char* start) {
  if (std::strncmp(start, ELFMAG, SELFMAG) != 0) return start;
  Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  return {start, std::max(header.e_shoff, header.e_phoff)};
}

}  // namespace

extern "C" int aoti_torch_get_current_cuda_stream(int gpu, void** stream) {
  *stream =
      reinterpret_cast<void*>(handle_of_current_stream(gpu));  // NOLINT(performance-no-int-to-ptr)
  return 0;
}

CUresult cuInit(unsigned /*flags*/) {
  return settings().gpus > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

// The real NVRTC asks any driver that it finds for a cache.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*name*/) {
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetErrorString(CUresult status, const char** text) {
  static const std::map<CUresult, const char*> kTexts = {
      {CUDA_ERROR_INVALID_VALUE, "invalid argument"},
      {CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"},
      {CUDA_ERROR_INVALID_CONTEXT, "invalid device context"},
      {CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"},
      {CUDA_ERROR_NOT_FOUND, "named symbol not found"},
      {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"}};
  *text = kTexts.contains(status) ? kTexts.at(status) : nullptr;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGet(CUdevice* device, int gpu) {
  *device = gpu;
  return gpu >= 0 && gpu < settings().gpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "%s", settings().is_dry ? "Simulated card, dry" : "Simulated card");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  const bool is_major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  *value = is_major ? settings().capability / 10 : settings().capability % 10;
  return is_major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  *bytes = settings().bytes;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  static std::array<CUctx_st, kMaxGpus> contexts;
  *context = &(contexts.at(device) = {device});
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  context_stack.push_back(context->gpu);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  if (context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  if (context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *free = free_bytes(context_stack.back());
  *total = settings().bytes;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *module = new CUmod_st{context_stack.back(), image_at(static_cast<const char*>(image))};
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  if (module->image.find(name) == std::string::npos || !all_kernels().contains(name))
    return CUDA_ERROR_NOT_FOUND;
  *function = &(module->functions[name] = {module->gpu, &all_kernels().at(name)});
  return CUDA_SUCCESS;
}

// Where a real card would fault later, or race, this throws at once.
CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y,
                        unsigned blocks_z, unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {
  if (context_stack.empty() || context_stack.back() != function->gpu)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (reinterpret_cast<std::uintptr_t>(stream) != handle_of_current_stream(function->gpu))
    return CUDA_ERROR_INVALID_HANDLE;
  const bool is_grid = blocks_x > 0 && blocks_x <= INT32_MAX && blocks_y > 0 && blocks_y <= 65535;
  const bool is_block = threads > 0 && threads % 32 == 0 &&
                        std::cmp_less_equal(threads, function->kernel->max_threads);
  const bool is_flat = blocks_z == 1 && threads_y == 1 && threads_z == 1;
  if (!is_grid || !is_block || !is_flat || shared_bytes > 0 || extra != nullptr)
    return CUDA_ERROR_INVALID_VALUE;
  if (settings().fault == "launch") return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  if (settings().fault == "illegal-address") break_card();
  ++counts().launches;
  function->kernel->run({function->gpu, static_cast<int>(blocks_x), static_cast<int>(blocks_y),
                         static_cast<int>(threads), arguments[0]});
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-reserved-identifier)
