#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <stdexcept>
#include <string>

// The few C functions of CUDA that kgprobe calls. They are looked up in the running process, so the
// same program starts on a machine with no driver, and builds with no CUDA headers.
// tests/model/cuda_source_test.cc holds each name and signature against those headers.
namespace kgprobe::cuda {

template <typename Signature>
class Symbol;

/// Each returns a status, which is 0 for success.
template <typename... Parameters>
class Symbol<int(Parameters...)> {
 public:
  explicit Symbol(const char* name)
      : name_(name),
        address_(reinterpret_cast<int (*)(Parameters...)>(dlsym(RTLD_DEFAULT, name))) {}

  const char* name() const { return name_; }
  bool exists() const { return address_ != nullptr; }
  int operator()(Parameters... arguments) const {
    if (!exists()) throw std::runtime_error(std::string("no loaded library has ") + name_);
    return address_(arguments...);
  }

 private:
  const char* name_;
  int (*address_)(Parameters...);
};

/// A context, module, function, stream or NVRTC program.
using Handle = void*;

constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

struct Driver {
  Symbol<int(unsigned)> init{"cuInit"};
  Symbol<int(int, const char**)> error_string{"cuGetErrorString"};
  Symbol<int(int*, int)> device{"cuDeviceGet"};
  Symbol<int(char*, int, int)> device_name{"cuDeviceGetName"};
  Symbol<int(int*, int, int)> device_attribute{"cuDeviceGetAttribute"};
  Symbol<int(std::size_t*, int)> total_memory{"cuDeviceTotalMem_v2"};
  Symbol<int(Handle*, int)> retain_context{"cuDevicePrimaryCtxRetain"};
  Symbol<int(Handle)> push_context{"cuCtxPushCurrent_v2"};
  Symbol<int(Handle*)> pop_context{"cuCtxPopCurrent_v2"};
  Symbol<int(std::size_t*, std::size_t*)> memory_info{"cuMemGetInfo_v2"};
  Symbol<int(Handle*, const void*)> load_module{"cuModuleLoadData"};
  Symbol<int(Handle*, Handle, const char*)> function{"cuModuleGetFunction"};
  Symbol<int(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
             void**, void**)>
      launch{"cuLaunchKernel"};
  /// libtorch's, from its stable C interface.
  Symbol<int(int, Handle*)> current_stream{"aoti_torch_get_current_cuda_stream"};
};

struct Nvrtc {
  Symbol<int(Handle*, const char*, const char*, int, const char* const*, const char* const*)>
      create{"nvrtcCreateProgram"};
  Symbol<int(Handle, int, const char* const*)> compile{"nvrtcCompileProgram"};
  Symbol<int(Handle, std::size_t*)> log_size{"nvrtcGetProgramLogSize"};
  Symbol<int(Handle, char*)> log{"nvrtcGetProgramLog"};
  Symbol<int(Handle, std::size_t*)> cubin_size{"nvrtcGetCUBINSize"};
  Symbol<int(Handle, char*)> cubin{"nvrtcGetCUBIN"};
  Symbol<int(Handle*)> destroy{"nvrtcDestroyProgram"};
};

}  // namespace kgprobe::cuda
