#pragma once

#include <hwy/targets.h>

#include "kgprobe/model/machine.h"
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
      {"cpu_bfloat16_aten", {.device = "cpu", .dtype = "bfloat16", .stock_kernels = true}, 0.3},
      {"cpu_int8", {.device = "cpu", .dtype = "int8"}, 0.6},
  };
  if (gpu_count() > 0) {
    found.push_back({"cuda_float32", {.device = "cuda", .dtype = "float32"}, 1e-4});
    found.push_back({"cuda_bfloat16", {.device = "cuda", .dtype = "bfloat16"}, 0.3});
  }
  return found;
}

/// Runs `action` with each set of vector instructions that this processor has.
inline void for_each_instruction_set(const std::function<void()>& action) {
  for (std::int64_t rest = hwy::SupportedTargets(); (rest & HWY_STATIC_TARGET) != 0;
       rest &= rest - 1) {
    hwy::SetSupportedTargetsForTest(rest);
    SCOPED_TRACE(vector_instructions());
    action();
  }
  hwy::SetSupportedTargetsForTest(0);
}

inline std::vector<Path> tiny_decoders() {
  const std::filesystem::directory_iterator folders(reference_path("tiny_decoders"));
  std::vector<Path> found(begin(folders), end(folders));
  EXPECT_EQ(found.size(), 12);
  return found;
}

class EveryBackend : public testing::TestWithParam<Backend> {};

#define FOR_EVERY_BACKEND(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(backends()), \
                           [](const auto& tested) { return tested.param.name; })

}  // namespace kgprobe
