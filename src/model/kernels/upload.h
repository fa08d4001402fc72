#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <span>
#include <vector>

// Sends lists to a device without making the host wait for it.
namespace kgprobe {

/// An empty tensor on the host, for `send`.
inline at::Tensor staging_for(at::Device device, at::IntArrayRef sizes, at::ScalarType type) {
  return at::empty(sizes, at::dtype(type).pinned_memory(device.is_cuda()));
}

inline at::Tensor send(const at::Tensor& staged, at::Device device) {
  return staged.to(device, staged.scalar_type(), /*non_blocking=*/true);
}

/// As indices for ATen.
inline at::Tensor upload(std::span<const std::int32_t> values, at::Device device) {
  const at::Tensor staged = staging_for(device, {std::ssize(values)}, at::kLong);
  std::ranges::copy(values, staged.data_ptr<std::int64_t>());
  return send(staged, device);
}

/// Plain structures, for a kernel.
template <typename T>
class DeviceList {
 public:
  /// The result is valid for the launches made until the next upload, or this object's end.
  const T* upload(const std::vector<T>& items, at::Device device) {
    const auto bytes = static_cast<std::int64_t>(items.size() * sizeof(T));
    const at::Tensor staged = staging_for(device, {bytes}, at::kByte);
    std::ranges::copy(items, static_cast<T*>(staged.data_ptr()));
    memory_ = send(staged, device);
    return static_cast<const T*>(memory_.data_ptr());
  }

 private:
  at::Tensor memory_;
};

}  // namespace kgprobe
