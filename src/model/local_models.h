#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "kgprobe/model/model.h"
#include "model/decoder/config.h"
#include "model/t5/config.h"

// Language models that run in this process, without any of libtorch's types.
namespace kgprobe {

using NetworkConfig = std::variant<T5Config, DecoderConfig>;

inline double parameter_count(const NetworkConfig& config) {
  return std::visit([](const auto& one) { return one.parameter_count(); }, config);
}

struct LocalModel {
  NetworkConfig config;
  std::vector<Path> weight_files{};
  ModelOptions options;                     ///< Its device and dtype are no longer "auto".
  std::vector<ScoreRequest> calibration{};  ///< Scored first, unless it is empty; int8 needs one.
  bool streams_weights = false;             ///< See make_streamed_kernels.
};

/// The built-in prompts on which int8 is calibrated. They depend on nothing but the tokenizer, so a
/// model is quantised the same way in every run, whatever its questions and settings.
std::vector<ScoreRequest> calibration_requests(const Vocabulary& vocabulary);

std::unique_ptr<Scorer> make_local_scorer(std::shared_ptr<const LocalNetwork> network);
std::unique_ptr<Sampler> make_local_sampler(std::shared_ptr<const LocalNetwork> network,
                                            std::shared_ptr<const Tokenizer> tokenizer);

/// Compiles and checks the tuned kernels on each of the model's GPUs, without its weights.
std::vector<KernelReport> try_gpu_kernels(const LocalModel& model);

}  // namespace kgprobe
