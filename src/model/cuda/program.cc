#include "model/cuda/program.h"

#include <fmt/format.h>

#include <bit>

#include "kgprobe/model/machine.h"
#include "model/cuda/driver.h"

namespace kgprobe::cuda {

Program::Program(int gpu, at::ScalarType type, std::int64_t head_width) : gpu_(gpu) {
  if (head_width > kMaxHeadWidth)
    throw std::runtime_error(fmt::format("the heads are over {} wide", kMaxHeadWidth));
  const auto padded = static_cast<int>(std::bit_ceil(static_cast<unsigned>(head_width)));
  variant_ = {.is_bfloat16 = type == at::kBFloat16, .head_width = std::max(padded, kMinHeadWidth)};
  const std::string code = compile(variant_, describe_gpu(gpu).capability);
  const ContextScope context(gpu);
  Handle module = nullptr;
  call(driver().load_module, &module, code.data());
  for_each_kernel([&]<typename Arguments>(const Arguments&) {
    call(driver().function, &functions_[Arguments::kName], module,
         variant_.name_of(Arguments::kName).c_str());
  });
}

void Program::launch(Handle function, void* arguments, Grid grid, int threads) const {
  Handle stream = nullptr;
  call(driver().current_stream, gpu_, &stream);
  const ContextScope context(gpu_);
  call(driver().launch, function, static_cast<unsigned>(grid.x), static_cast<unsigned>(grid.y), 1U,
       static_cast<unsigned>(threads), 1U, 1U, /*dynamic shared bytes*/ 0U, stream, &arguments,
       nullptr);
}

void* Program::checked(const at::Tensor& x, at::ScalarType wanted) const {
  TORCH_CHECK(x.device() == device() && x.scalar_type() == wanted && x.dim() <= 2 &&
                  (x.stride(-1) == 1 || x.size(-1) == 1),
              "a kernel for ", wanted, " on ", device(), " was given ", x.toString(), x.sizes());
  return x.data_ptr();
}

}  // namespace kgprobe::cuda
