// Matrix products and attention, with the conditions that PyTorch's CUDA code puts on them, in
// native/cuda/Blas.cpp, cuda/CUDABlas.cpp and native/transformers/cuda/sdp_utils.cpp.

#include <ATen/Context.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <torch/library.h>

#include "simulated_card/tensors.h"

namespace kgprobe::simulated {
namespace {

at::Tensor host_floats(const at::Tensor& x) { return on_host(x).to(at::kFloat); }

// cuBLAS takes rows or columns that are dense and do not overlap. ATen copies any other matrix.
void count_any_copy(const at::Tensor& x) {
  const bool is_by_rows = x.stride(1) == 1 && x.stride(0) >= x.size(1);
  const bool is_by_columns = x.stride(0) == 1 && x.stride(1) >= x.size(0);
  if (!is_by_rows && !is_by_columns && !x.is_non_overlapping_and_dense())
    count_launch(2 * bytes_of(x));
}

at::Tensor& multiply(const at::Tensor& left, const at::Tensor& right, const at::Tensor& bias,
                     at::Tensor& out) {
  TORCH_CHECK(left.dim() == 2 && right.dim() == 2 && left.size(1) == right.size(0),
              "mat1 and mat2 shapes cannot be multiplied");
  TORCH_CHECK(left.dtype() == right.dtype(), "input dtypes must be the same");
  TORCH_CHECK(out.sizes() == at::IntArrayRef({left.size(0), right.size(1)}),
              "a product would resize its output");
  for (const at::Tensor& x : {left, right, out}) {
    TORCH_CHECK(x.is_cuda() && x.device() == out.device(),
                "Expected all tensors to be on the same device");
    count_any_copy(x);
    on_host(x);
  }
  at::assert_no_overlap(out, left);
  TORCH_CHECK(left.scalar_type() != at::kBFloat16 ||
                  at::globalContext().allowBF16ReductionCuBLAS() !=
                      at::CuBLASReductionOption::AllowReducedPrecisionWithSplitK,
              "cuBLAS would round partial sums to bfloat16");
  count_launch(0);
  counts().matrix_flop += 2.0 * static_cast<double>(out.numel() * left.size(1));
  if (skips_arithmetic()) return out;
  const at::Tensor product = at::mm(host_floats(left), host_floats(right));
  on_host(out).copy_(bias.defined() ? product.add_(host_floats(bias)) : product);
  return out;
}

at::Tensor& mm_out(const at::Tensor& left, const at::Tensor& right, at::Tensor& out) {
  TORCH_CHECK(out.dtype() == left.dtype(), "Expected out tensor to have dtype ", left.dtype());
  return multiply(left, right, {}, out);
}

at::Tensor& mm_wider_out(const at::Tensor& left, const at::Tensor& right, at::ScalarType type,
                         at::Tensor& out) {
  TORCH_CHECK(type == out.scalar_type(), "out_dtype must be the dtype of the out tensor");
  TORCH_CHECK(type == left.scalar_type() || (type == at::kFloat && left.element_size() == 2),
              "out_dtype must be the input dtype, or fp32 for fp16/bf16 inputs");
  TORCH_CHECK(type == left.scalar_type() || settings().capability >= 80,
              "bfloat16 into float needs compute capability 8.0");
  return multiply(left, right, {}, out);
}

at::Tensor& addmm_out(const at::Tensor& bias, const at::Tensor& left, const at::Tensor& right,
                      const at::Scalar& beta, const at::Scalar& alpha, at::Tensor& out) {
  TORCH_CHECK(bias.dtype() == left.dtype() && out.dtype() == left.dtype(),
              "self and mat2 must have the same dtype");
  TORCH_CHECK(bias.device() == out.device(), "Expected all tensors to be on the same device");
  TORCH_CHECK(beta.toDouble() == 1 && alpha.toDouble() == 1, "the simulated card lacks scaling");
  // Otherwise the bias is not fused, but copied to the output first.
  if (bias.dim() != 1 || !out.is_contiguous()) count_launch(bytes_of(out));
  return multiply(left, right, bias, out);
}

at::Tensor attend(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                  const std::optional<at::Tensor>& given_mask, double dropout, bool is_causal,
                  std::optional<double> scale, bool is_grouped) {
  const at::Tensor mask = given_mask.value_or(at::Tensor());
  TORCH_CHECK(mask.defined() && !is_causal && !is_grouped,
              "the simulated card lacks this attention");
  for (const at::Tensor& x : {key, value, mask}) {
    TORCH_CHECK(x.dim() == 4 && x.device() == query.device() && x.dtype() == query.dtype(),
                "attention's inputs must have one device and dtype");
  }
  TORCH_CHECK(key.size(1) == query.size(1), "attention with a mask needs a key for each head");
  TORCH_CHECK(mask.stride(3) == 1 && mask.stride(2) % 8 == 0, "attention would copy its mask");
  TORCH_CHECK(settings().capability < 90 || query.element_size() != 2 ||
                  !at::globalContext().userEnabledCuDNNSDP(),
              "cuDNN's attention would be chosen, which makes a plan for each new shape");
  count_launch((2 * bytes_of(query)) + bytes_of(key) + bytes_of(value) + bytes_of(mask));
  // As the fused kernel lays it out.
  at::Tensor out =
      at::empty({query.size(0), query.size(2), query.size(1), value.size(3)}, query.options())
          .transpose(1, 2);
  if (skips_arithmetic()) return out;
  on_host(out).copy_(at::scaled_dot_product_attention(host_floats(query), host_floats(key),
                                                      host_floats(value), host_floats(mask),
                                                      dropout, is_causal, scale));
  return out;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("mm.out", mm_out);
  library.impl("mm.dtype_out", mm_wider_out);
  library.impl("addmm.out", addmm_out);
  library.impl("scaled_dot_product_attention", attend);
}

}  // namespace kgprobe::simulated
