#include <cuda.h>
#include <nvrtc.h>

#define USE_CUDA
#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#undef USE_CUDA

#include "kgprobe/model/machine.h"
#include "model/cuda/api.h"
#include "model/cuda/source.h"
#include "support/support.h"

// What NVIDIA's own compiler and headers say of kgprobe's CUDA code. None of it needs a GPU.
namespace kgprobe::cuda {
namespace {

class CudaSource : public testing::TestWithParam<std::tuple<int, int>> {};

TEST_P(CudaSource, CompilesToMachineCode) {
  const auto [capability, head_width] = GetParam();
  ASSERT_EQ(nvrtcGetErrorString(NVRTC_SUCCESS), std::string("NVRTC_SUCCESS"));  // Links NVRTC.
  for (const bool is_bfloat16 : {false, true}) {
    if (is_bfloat16 && capability < 80) continue;  // Such a card gets float32.
    const Variant variant{is_bfloat16, head_width};
    const std::string code = compile(variant, capability);
    EXPECT_TRUE(code.starts_with("\177ELF"));
    for (const char* kernel : {"Norm", "Activate", "Rotate", "Pick", "Store", "Attend"})
      EXPECT_NE(code.find(".text." + variant.name_of(kernel)), std::string::npos) << kernel;
  }
}

INSTANTIATE_TEST_SUITE_P(ForEachCardAndWidth, CudaSource,
                         testing::Combine(testing::Values(75, 80, 90),
                                          testing::Values(32, 64, 128, 256)));

// Handles are pointers to types that only NVIDIA's headers name, and enumerations are ints.
template <typename Ours, typename Theirs>
constexpr bool is_passed_alike() {
  if constexpr (std::is_same_v<Ours, Handle>) {
    return std::is_pointer_v<Theirs>;
  } else if constexpr (std::is_same_v<Ours, Handle*>) {
    return std::is_pointer_v<Theirs> && std::is_pointer_v<std::remove_pointer_t<Theirs>>;
  } else if constexpr (std::is_enum_v<Theirs>) {
    return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
  } else {
    return std::is_same_v<Ours, Theirs>;
  }
}

template <typename... Ours, typename Status, typename... Theirs>
void expect_declared_so(const Symbol<int(Ours...)>& symbol, const char* name,
                        std::type_identity<Status(Theirs...)> /*declaration*/) {
  static_assert(is_passed_alike<int, Status>() && (is_passed_alike<Ours, Theirs>() && ...));
  EXPECT_STREQ(symbol.name(), name);
}

// In two steps, since cuda.h renames some functions to their later versions.
#define NAME_OF(function) #function
#define EXPECT_DECLARED_AS(symbol, function) \
  expect_declared_so(symbol, NAME_OF(function), std::type_identity<decltype(function)>())

TEST(CudaSourceCalls, TheDriverAsItsHeaderDeclaresIt) {
  const Driver driver;
  EXPECT_DECLARED_AS(driver.init, cuInit);
  EXPECT_DECLARED_AS(driver.error_string, cuGetErrorString);
  EXPECT_DECLARED_AS(driver.device, cuDeviceGet);
  EXPECT_DECLARED_AS(driver.device_name, cuDeviceGetName);
  EXPECT_DECLARED_AS(driver.device_attribute, cuDeviceGetAttribute);
  EXPECT_DECLARED_AS(driver.total_memory, cuDeviceTotalMem);
  EXPECT_DECLARED_AS(driver.retain_context, cuDevicePrimaryCtxRetain);
  EXPECT_DECLARED_AS(driver.push_context, cuCtxPushCurrent);
  EXPECT_DECLARED_AS(driver.pop_context, cuCtxPopCurrent);
  EXPECT_DECLARED_AS(driver.memory_info, cuMemGetInfo);
  EXPECT_DECLARED_AS(driver.load_module, cuModuleLoadData);
  EXPECT_DECLARED_AS(driver.function, cuModuleGetFunction);
  EXPECT_DECLARED_AS(driver.launch, cuLaunchKernel);
  EXPECT_DECLARED_AS(driver.current_stream, aoti_torch_get_current_cuda_stream);
  EXPECT_EQ(driver.current_stream.exists(), has_cuda_support());
  EXPECT_EQ(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

TEST(CudaSourceCalls, NvrtcAsItsHeaderDeclaresIt) {
  const Nvrtc nvrtc;
  EXPECT_DECLARED_AS(nvrtc.create, nvrtcCreateProgram);
  EXPECT_DECLARED_AS(nvrtc.compile, nvrtcCompileProgram);
  EXPECT_DECLARED_AS(nvrtc.log_size, nvrtcGetProgramLogSize);
  EXPECT_DECLARED_AS(nvrtc.log, nvrtcGetProgramLog);
  EXPECT_DECLARED_AS(nvrtc.cubin_size, nvrtcGetCUBINSize);
  EXPECT_DECLARED_AS(nvrtc.cubin, nvrtcGetCUBIN);
  EXPECT_DECLARED_AS(nvrtc.destroy, nvrtcDestroyProgram);
}

}  // namespace
}  // namespace kgprobe::cuda
