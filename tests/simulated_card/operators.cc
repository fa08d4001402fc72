// Runs any ATen operation that has no code of its own here with the CPU's, as one launch.

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include "simulated_card/tensors.h"

namespace kgprobe::simulated {
namespace {

// One call's tensors, which it replaces with their twins on the host.
struct Call {
  std::string name;
  std::optional<at::Device> device{};
  std::vector<at::Tensor> inputs{};
  std::vector<at::Tensor> outputs{};
  std::vector<at::Tensor> host_outputs{};

  at::Tensor take(const at::Tensor& x, bool is_output = false) {
    if (!x.defined()) return x;
    TORCH_CHECK(
        x.is_cuda() ? device.value_or(x.device()) == x.device() : x.dim() == 0 && !is_output,
        "Expected all tensors to be on the same device, in ", name);
    if (x.is_cuda()) device = x.device();
    (is_output ? outputs : inputs).push_back(x);
    return is_output ? host_outputs.emplace_back(on_host(x)) : on_host(x);
  }

  void take_argument(c10::IValue& value, bool is_output) {
    if (value.isTensor()) {
      value = take(value.toTensor(), is_output);
    } else if (value.isTensorList()) {
      std::vector<at::Tensor> list = value.toTensorVector();
      for (at::Tensor& x : list) x = take(x);
      value = list;
    } else if (value.isOptionalTensorList()) {
      c10::List<std::optional<at::Tensor>> list;
      for (const auto& x : value.toOptionalTensorVector()) list.push_back(x ? take(*x) : x);
      value = list;
    }
  }

  // Indexing moves only the rows that it names.
  double traffic() const {
    if (name == "index" || name == "index_select" || name == "gather")
      return 2 * bytes_of(outputs[0]);
    if (name == "index_copy") return 2 * bytes_of(inputs.back());
    double bytes = 0;
    for (const auto* list : {&inputs, &outputs}) {
      for (const at::Tensor& x : *list) bytes += bytes_of(x);
    }
    return bytes;
  }

  // Sampling needs its probabilities even so, to draw tokens that exist.
  bool is_skipped() const {
    return skips_arithmetic() && outputs.size() == 1 && outputs[0].is_floating_point() &&
           outputs[0].numel() > 0 && name != "_softmax" && name != "cumsum";
  }

  // The card's tensor for one that the CPU returned.
  at::Tensor result(std::size_t index, const at::Tensor& returned) {
    if (!returned.defined()) return returned;
    if (index >= host_outputs.size())
      return outputs.emplace_back(on_card(returned, device.value_or(at::kCUDA)));
    at::Tensor& out = outputs[index];
    if (out.sizes() != returned.sizes()) {
      TORCH_CHECK(out.numel() == 0, name, " resized an output that had elements");
      const at::Tensor filled = on_card(returned, out.device());
      out.unsafeGetTensorImpl()->set_storage_keep_dtype(filled.storage());
      out.unsafeGetTensorImpl()->set_sizes_and_strides(filled.sizes(), filled.strides());
    }
    return out;
  }
};

void run_on_host(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = operation.schema();
  Call call{schema.name().substr(schema.name().find("::") + 2)};
  const std::size_t first = stack->size() - schema.arguments().size();
  for (std::size_t i = 0; i < schema.arguments().size(); ++i) {
    const c10::AliasInfo* alias = schema.arguments()[i].alias_info();
    TORCH_CHECK(alias == nullptr || alias->isWrite(), "the simulated card lacks the view ",
                call.name);
    call.take_argument((*stack)[first + i], alias != nullptr);
  }
  if (call.name == "_local_scalar_dense" || call.name == "nonzero" ||
      call.name == "masked_select") {
    const c10::DeviceIndex gpu = call.inputs.front().get_device();
    wait_for(gpu, current_stream(gpu));
  }
  if (call.is_skipped()) {
    stack->resize(first);
    stack->emplace_back(call.outputs[0]);
  } else {
    operation.callBoxed(stack);
    for (std::size_t i = first; i < stack->size(); ++i) {
      c10::IValue& value = (*stack)[i];
      if (value.isTensor()) value = call.result(i - first, value.toTensor());
    }
  }
  count_launch(call.traffic());
}

}  // namespace

// NOLINTBEGIN(bugprone-throwing-static-initialization)
TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
}

// Each is one kernel on a card, and would otherwise be taken apart here.
TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  for (const char* name : {"_fused_rms_norm", "native_layer_norm"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
}
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace kgprobe::simulated
