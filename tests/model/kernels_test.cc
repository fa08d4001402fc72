#include "model/kernels/kernels.h"

#include <ATen/ATen.h>

#include "model/backends.h"

// The plain twin of each tuned operation is ATen's.
namespace kgprobe {
namespace {

using Operation = std::function<at::Tensor(Kernels&, std::int64_t rows, std::int64_t width)>;

// A slice of columns, off the alignment of its memory.
at::Tensor random_rows(std::int64_t rows, std::int64_t width) {
  return at::randn({rows, width + 3}).slice(1, 1, width + 1);
}

Matrix random_matrix(const Kernels& kernels, std::int64_t outputs, std::int64_t inputs) {
  return kernels.pack({.weights = {at::randn({outputs, inputs}) / std::sqrt(inputs)}});
}

struct Size {
  std::int64_t rows;
  std::int64_t width;
};

void expect_the_same_as_aten(const Operation& operation,
                             Arithmetic arithmetic = Arithmetic::kFloat32,
                             double tolerance = 1e-4) {
  for_each_instruction_set([&] {
    for (const Size size : {Size{1, 1}, {2, 7}, {5, 16}, {7, 33}, {131, 67}, {3, 300}}) {
      const auto result_of = [&](const std::unique_ptr<Kernels>& kernels) {
        at::manual_seed(0);
        return operation(*kernels, size.rows, size.width);
      };
      const at::Tensor tuned = result_of(make_cpu_kernels(arithmetic));
      const at::Tensor plain = result_of(make_aten_kernels(at::kCPU, {}));
      EXPECT_TRUE(at::allclose(tuned, plain, tolerance, tolerance))
          << size.rows << "x" << size.width;
    }
  });
}

TEST(CpuKernels, Normalise) {
  expect_the_same_as_aten([](Kernels& kernels, std::int64_t rows, std::int64_t width) {
    at::Tensor out = random_rows(rows, width);
    const at::Tensor gain = at::randn({width});
    kernels.normalise({random_rows(rows, width), gain, 1e-3F}, out);
    return out;
  });
}

TEST(CpuKernels, NormaliseAroundTheMean) {
  expect_the_same_as_aten([](Kernels& kernels, std::int64_t rows, std::int64_t width) {
    at::Tensor out = random_rows(rows, width);
    const at::Tensor gain = at::randn({width});
    kernels.normalise({random_rows(rows, width) + 9, gain, 1e-3F, at::randn({width})}, out);
    return out;
  });
}

TEST(CpuKernels, NormaliseOnTheWayIntoAProduct) {
  expect_the_same_as_aten([](Kernels& kernels, std::int64_t rows, std::int64_t width) {
    const Matrix weights = random_matrix(kernels, 96, width);
    at::Tensor out = random_rows(rows, weights.outputs);
    kernels.normed_linear({random_rows(rows, width), at::randn({width}), 1e-3F}, weights, out);
    return out;
  });
}

TEST(CpuKernels, JoinLayersOfAnyStoredType) {
  expect_the_same_as_aten([](Kernels& kernels, std::int64_t rows, std::int64_t width) {
    const Matrix joined =
        kernels.pack({.weights = {at::randn({70, width}).to(at::kHalf), at::randn({width, 3}).t(),
                                  at::randn({61, width}).to(at::kBFloat16)},
                      .bias = at::randn({134})});
    Residual sum(random_rows(rows, joined.outputs));
    kernels.add_linear(random_rows(rows, width), joined, sum);
    return sum.rows();
  });
}

TEST(CpuKernels, FeedForwardWithEachActivation) {
  for (const Activation activation :
       {Activation::kRelu, Activation::kGelu, Activation::kGeluTanh, Activation::kSilu}) {
    for (const std::int64_t halves : {1, 2}) {
      expect_the_same_as_aten([&](Kernels& kernels, std::int64_t rows, std::int64_t width) {
        const Matrix in = kernels.pack({.weights = at::randn({halves * width, 9}).chunk(halves),
                                        .bias = at::randn({halves * width}),
                                        .is_gated = halves == 2});
        Residual sum(random_rows(rows, 9));
        kernels.add_feed_forward(sum.normed(at::randn({9}), 1e-3F),
                                 {in, random_matrix(kernels, 9, width), activation}, sum);
        return sum.rows();
      });
    }
  }
}

TEST(CpuKernels, RotateHeads) {
  expect_the_same_as_aten([](Kernels& kernels, std::int64_t rows, std::int64_t half) {
    at::Tensor x = random_rows(rows, 6 * half);
    const at::Tensor angles = random_rows(rows, 2 * half);
    kernels.rotate(x, angles, {at::randn({2 * half}), 1e-3F, 0.5F});
    return x;
  });
}

TEST(CpuKernels, AttendWithABias) {
  expect_the_same_as_aten([](Kernels& kernels, std::int64_t rows, std::int64_t width) {
    const RowRange first{0, rows};
    const RowRange second{rows, 19};
    const at::Tensor projected = random_rows(rows + 19, 9 * width) / std::pow(width, 0.25);
    const auto parts = projected.split(3 * width, 1);
    at::Tensor out = random_rows(rows + 19, 3 * width);
    kernels
        .prepare_attention({.segments = {{first, first}, {second, second}},
                            .heads = 3,
                            .position_bias = at::randn({3, 41})})
        ->apply(parts[0], parts[1], parts[2], out);
    return out;
  });
}

// Random branches, under scores that lie hundreds of nats apart in the last trial.
TEST(CpuKernels, AttendWithinATrie) {
  for (const int window : {0, 70, 3, 9999}) {
    const double spread = window == 9999 ? 40 : 1;
    const auto attend = [&](Kernels& kernels, std::int64_t rows, std::int64_t width) {
      std::vector<TokenIds> sequences(9);
      for (TokenIds& sequence : sequences) {
        sequence.assign(at::randint(2 * rows, {}).item<int>(), 0);
        sequence.resize(sequence.size() + 1 + at::randint(rows, {}).item<int>(),
                        at::randint(3, {}).item<int>());
      }
      TokenTrie trie;
      trie.add(sequences);
      const RowRange all{0, trie.size()};
      const at::Tensor queries = random_rows(all.size, 6 * width) * spread / std::sqrt(width);
      const auto keys_values = random_rows(all.size, 4 * width).chunk(2, 1);
      at::Tensor out = random_rows(all.size, 6 * width);
      kernels
          .prepare_attention({.segments = {{all, all}},
                              .heads = 6,
                              .heads_per_key = 3,
                              .trie = &trie,
                              .window = window,
                              .position_bias = at::randn({6, 41})})
          ->apply(queries, keys_values[0], keys_values[1], out);
      return out;
    };
    expect_the_same_as_aten(attend, Arithmetic::kFloat32, 1e-4 * std::sqrt(spread));
    expect_the_same_as_aten(attend, Arithmetic::kInt8, 2e-3 * spread);
  }
}

// The inputs are exact in bfloat16, so that only the softmax's weights are rounded.
at::Tensor attend_to_fixed_keys_twice(Kernels& kernels, std::int64_t rows, std::int64_t width) {
  const auto rounded = [](const at::Tensor& x) { return x.copy_(x.to(at::kBFloat16)); };
  const at::Tensor keys = rounded(random_rows(rows + 70, 2 * width));
  const at::Tensor values = rounded(random_rows(rows + 70, 2 * width));
  const auto attention =
      kernels.prepare_attention({.segments = {{{0, 5}, {0, rows}}, {{5, 9}, {rows, 70}}},
                                 .heads = 4,
                                 .heads_per_key = 2,
                                 .has_fixed_keys = true});
  at::Tensor out = random_rows(28, 4 * width);
  for (const at::Tensor& half : out.chunk(2))
    attention->apply(rounded(random_rows(14, 4 * width) / std::sqrt(width)), keys, values, half);
  return out;
}

TEST(CpuKernels, AttendToFixedKeysAgain) {
  expect_the_same_as_aten(attend_to_fixed_keys_twice);
  expect_the_same_as_aten(attend_to_fixed_keys_twice, Arithmetic::kBfloat16, 1.0 / 128);
}

TEST(CpuKernels, PickLogProbabilities) {
  for (const float cap : {0.0F, 2.0F}) {
    expect_the_same_as_aten([&](Kernels& kernels, std::int64_t rows, std::int64_t vocabulary) {
      const Matrix head = random_matrix(kernels, vocabulary, 11);
      const std::vector<Pick> picks = {{0, 0},
                                       {rows - 1, static_cast<TokenId>(vocabulary - 1)},
                                       {0, static_cast<TokenId>(vocabulary / 2)}};
      return at::tensor(kernels.pick_logprobs(random_rows(rows, 11) * 9, head, cap, picks));
    });
  }
}

}  // namespace
}  // namespace kgprobe
