#pragma once

#include <string>
#include <tuple>

#include "model/cuda/device/arguments.h"

namespace kgprobe::cuda {

/// Every kernel, by the type of its one argument.
using KernelList = std::tuple<NormArguments, ActivateArguments, RotateArguments, PickArguments,
                              StoreArguments, AttendArguments>;

/// Calls `visit` with a value of each of those types, in order.
template <typename Visit>
void for_each_kernel(const Visit& visit) {
  std::apply([&](const auto&... kernels) { (visit(kernels), ...); }, KernelList());
}

constexpr int kMinHeadWidth = 32;
constexpr int kMaxHeadWidth = 256;

/// What the kernels are compiled for.
struct Variant {
  bool is_bfloat16 = false;
  int head_width = 0;  ///< A power of two within those limits. Narrower heads are padded to it.

  const char* type_name() const { return is_bfloat16 ? "Bfloat16" : "Float32"; }
  /// Such as "Attend_Bfloat16_128".
  std::string name_of(std::string kernel) const {
    return kernel.append("_").append(type_name()).append("_").append(std::to_string(head_width));
  }
};

/// The machine code of every kernel, for a compute capability such as 90. Needs NVRTC but no GPU,
/// and takes a second or so.
std::string compile(const Variant& variant, int capability);

}  // namespace kgprobe::cuda
