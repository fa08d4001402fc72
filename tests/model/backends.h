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
    for (const auto& [dtype, tolerance] : {std::pair{"float32", 1e-4}, {"bfloat16", 0.3}}) {
      const std::string name = std::string("cuda_") + dtype;
      found.push_back({name, {.device = "cuda", .dtype = dtype}, tolerance});
      found.push_back(
          {name + "_aten", {.device = "cuda", .dtype = dtype, .stock_kernels = true}, tolerance});
    }
  }
  return found;
}

/// Call it after loading, since falling back to the plain kernels would pass any test of scores.
inline void expect_the_kernels_asked_for(const Model& model) {
  EXPECT_EQ(model.kernels().size(), model.device() == "cpu" ? 0 : 1);
  for (const KernelReport& report : model.kernels())
    EXPECT_NE(report.is_tuned, model.options().stock_kernels) << report.reason;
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
  std::ranges::sort(found);
  EXPECT_GE(found.size(), 26);
  return found;
}

class EveryBackend : public testing::TestWithParam<Backend> {};

#define FOR_EVERY_BACKEND(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(backends()), \
                           [](const auto& tested) { return tested.param.name; })

}  // namespace kgprobe
