// Makes, views and copies the card's tensors.

#include "simulated_card/tensors.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

namespace kgprobe::simulated {
namespace {

constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::CUDA);

at::Tensor make_empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                      std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                      std::optional<bool> /*is_pinned*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, &device_allocator(), kKeys, c10::dtype_or_default(type),
                                   format);
}

at::Tensor make_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                        std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                        std::optional<at::Device> device, std::optional<bool> /*is_pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, &device_allocator(), kKeys,
                                           c10::dtype_or_default(type));
}

at::Tensor& copy(at::Tensor& to, const at::Tensor& from, bool is_non_blocking) {
  if (to.is_same(from)) return to;
  const at::Tensor source = on_host(from);
  if (to.is_cuda() && from.is_cuda()) {
    TORCH_CHECK(to.device() == from.device(), "replicas must share nothing");
    count_launch(bytes_of(to) + bytes_of(from));
  } else if (to.is_cuda() && is_non_blocking && from.storage().allocator() == &pinned_allocator()) {
    counts().other_bytes += bytes_of(to);
  } else {
    TORCH_CHECK(to.is_cuda() || !is_non_blocking, "the host would read before the copy is done");
    const c10::DeviceIndex gpu = (to.is_cuda() ? to : from).get_device();
    wait_for(gpu, current_stream(gpu));
  }
  // Outside a pass, what is this large is a weight.
  const std::int64_t least = counts().is_in_pass ? 0 : 1'000'000;
  if (!settings().is_dry || to.is_cpu() || !to.is_floating_point() || to.numel() < least)
    on_host(to).copy_(source);
  return to;
}

}  // namespace

at::Tensor on_host(const at::Tensor& x) {
  if (!x.defined() || !x.is_cuda()) return x;
  if (x.numel() == 0) return at::empty(x.sizes(), x.scalar_type());
  check_access(x.get_device(), x.data_ptr(), x.element_size());
  return at::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.scalar_type());
}

at::Tensor on_card(const at::Tensor& x, at::Device device) {
  at::Tensor made = at::empty_strided(x.sizes(), x.strides(), x.options().device(device));
  on_host(made).copy_(x);
  return made;
}

double bytes_of(const at::Tensor& x) {
  if (!x.defined()) return 0;
  std::int64_t bytes = x.element_size();
  for (std::int64_t axis = 0; axis < x.dim(); ++axis)
    bytes *= x.stride(axis) == 0 ? 1 : x.size(axis);
  return static_cast<double>(bytes);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", make_empty);
  library.impl("empty_strided", make_strided);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("copy_", copy);
}

}  // namespace kgprobe::simulated
