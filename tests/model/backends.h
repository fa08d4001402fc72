#pragma once

#include "kgprobe/model/model.h"
#include "support/support.h"

namespace kgprobe {

/// One way to run a model. Tests of scores have one body for all of them.
struct Backend {
  std::string name;
  ModelOptions options;
  double tolerance = 0;  ///< For a tiny checkpoint's score, of a few tokens.
};

/// All that this machine has.
inline std::vector<Backend> backends() {
  std::vector<Backend> found = {
      {"cpu_float32", {.device = "cpu", .dtype = "float32"}, 1e-4},
      {"cpu_float32_aten", {.device = "cpu", .dtype = "float32", .stock_kernels = true}, 1e-4},
      {"cpu_bfloat16", {.device = "cpu", .dtype = "bfloat16"}, 0.3},
  };
  if (gpu_count() > 0) {
    found.push_back({"cuda_float32", {.device = "cuda", .dtype = "float32"}, 1e-4});
    found.push_back({"cuda_bfloat16", {.device = "cuda", .dtype = "bfloat16"}, 0.3});
  }
  return found;
}

class EveryBackend : public testing::TestWithParam<Backend> {};

#define FOR_EVERY_BACKEND(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(backends()), \
                           [](const auto& tested) { return tested.param.name; })

}  // namespace kgprobe
