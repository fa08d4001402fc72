// Tells libtorch that there are GPUs, and keeps each thread's current one and its streams.

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <array>
#include <atomic>

#include "simulated_card/card.h"

namespace kgprobe::simulated {
namespace {

thread_local c10::DeviceIndex own_gpu = 0;
thread_local std::array<c10::StreamId, kMaxGpus> own_streams{};

class Guard final : public c10::impl::DeviceGuardImplInterface {
 public:
  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::DeviceIndex deviceCount() const noexcept override {
    return static_cast<c10::DeviceIndex>(settings().gpus);
  }

  c10::Device getDevice() const override { return {c10::kCUDA, own_gpu}; }
  void setDevice(c10::Device device) const override {
    TORCH_CHECK(device.index() < deviceCount(), "CUDA error: invalid device ordinal");
    own_gpu = device.index();
  }
  void uncheckedSetDevice(c10::Device device) const noexcept override { own_gpu = device.index(); }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device before = getDevice();
    setDevice(device);
    return before;
  }

  c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::UNSAFE, device, own_streams.at(device.index()));
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*is_urgent*/) const override {
    static std::atomic<c10::StreamId> last = 0;
    return c10::Stream(c10::Stream::UNSAFE, device, ++last);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    const c10::Stream before = getStream(stream.device());
    own_streams.at(stream.device_index()) = stream.id();
    return before;
  }
  void synchronizeStream(const c10::Stream& stream) const override {
    wait_for(stream.device_index(), stream.id());
  }
};

class Hooks final : public at::CUDAHooksInterface {
 public:
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasCUDA() const override { return settings().gpus > 0; }
  bool isAvailable() const override { return hasCUDA(); }
  c10::DeviceIndex deviceCount() const override { return Guard().deviceCount(); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &pinned_allocator(); }
};

[[gnu::constructor]] void register_devices() {
  static const Guard kGuard;
  c10::impl::registerDeviceGuard(c10::kCUDA, &kGuard);
  at::CUDAHooksRegistry()->Register("CUDAHooks",
                                    [](at::CUDAHooksArgs) { return std::make_unique<Hooks>(); });
}

}  // namespace

int current_gpu() { return own_gpu; }
c10::StreamId current_stream(int gpu) { return own_streams.at(gpu); }

}  // namespace kgprobe::simulated
