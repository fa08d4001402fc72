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
  std::vector<Path> weight_files;
  ModelOptions options;                   ///< Its device and dtype are no longer "auto".
  std::vector<ScoreRequest> calibration;  ///< Scored first, unless it is empty; int8 needs one.
};

std::unique_ptr<Scorer> load_local_scorer(const LocalModel& model);
std::unique_ptr<Sampler> load_local_sampler(const LocalModel& model,
                                            std::shared_ptr<const Tokenizer> tokenizer);

std::size_t workers_for(const ModelOptions& options);
/// About how many bytes of the device's memory a scorer takes.
std::size_t estimate_memory(const NetworkConfig& config, const ModelOptions& options);

}  // namespace kgprobe
