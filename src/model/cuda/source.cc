#include "model/cuda/source.h"

#include <fmt/format.h>

#include <array>
#include <memory>

#include "base/lists.h"
#include "base/resources.h"
#include "model/cuda/api.h"

namespace kgprobe::cuda {
namespace {

constexpr auto kHeaders =
    std::to_array<const char*>({"model/cuda/device/arguments.h", "model/cuda/device/attention.h",
                                "model/cuda/device/hardware.h", "model/cuda/device/numbers.h",
                                "model/cuda/device/rows.h", "model/cuda/device/tile_products.h",
                                "model/cuda/device/types.h", "model/kernels/activation.h"});

std::string entry_points(const Variant& variant) {
  std::string text;
  for (const char* header : kHeaders) text += fmt::format("#include \"{}\"\n", header);
  for_each_kernel([&]<typename Arguments>(const Arguments&) {
    text += fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}) {}(kgprobe::cuda::{}Arguments given) {{"
        " kgprobe::cuda::run<kgprobe::cuda::{}, {}>(given); }}\n",
        Arguments::kMaxThreads, variant.name_of(Arguments::kName), Arguments::kName,
        variant.type_name(), variant.head_width);
  });
  return text;
}

void require_success(int status) {
  if (status != 0) throw std::runtime_error(fmt::format("NVRTC failed with error {}", status));
}

template <typename Size, typename Read>
std::string read_output(Handle program, const Size& size_of, const Read& read) {
  std::size_t size = 0;
  require_success(size_of(program, &size));
  std::string bytes(size, '\0');
  require_success(read(program, bytes.data()));
  return bytes;
}

}  // namespace

std::string compile(const Variant& variant, int capability) {
  const Nvrtc nvrtc;
  if (!nvrtc.create.exists()) throw std::runtime_error("this kgprobe was built without NVRTC");
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a resource is a whole literal.
  const auto texts = mapped(kHeaders, [](const char* header) { return resource(header).data(); });
  Handle program = nullptr;
  require_success(nvrtc.create(&program, entry_points(variant).c_str(), "kernels.cu",
                               static_cast<int>(texts.size()), texts.data(), kHeaders.data()));
  const std::shared_ptr<Handle> owner(&program, nvrtc.destroy);

  const std::string architecture = fmt::format("--gpu-architecture=sm_{}", capability);
  const std::array options = {architecture.c_str(), "--std=c++17",
                              "--device-as-default-execution-space"};
  if (nvrtc.compile(program, static_cast<int>(options.size()), options.data()) != 0) {
    throw std::runtime_error(fmt::format("NVRTC cannot compile for sm_{}: {}", capability,
                                         read_output(program, nvrtc.log_size, nvrtc.log).c_str()));
  }
  return read_output(program, nvrtc.cubin_size, nvrtc.cubin);
}

}  // namespace kgprobe::cuda
