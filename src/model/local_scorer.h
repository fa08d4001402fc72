#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "kgprobe/model/model.h"
#include "model/decoder/config.h"
#include "model/t5/config.h"

namespace kgprobe {

using NetworkConfig = std::variant<T5Config, DecoderConfig>;

/// A scorer that runs in this process. The options' device and dtype are no longer "auto".
/// `calibration` is scored first, unless it is empty; int8 needs one.
std::unique_ptr<Scorer> load_local_scorer(const NetworkConfig& config,
                                          const std::vector<Path>& weight_files,
                                          const ModelOptions& options,
                                          std::span<const ScoreRequest> calibration);

/// About how many bytes of the device's memory that scorer takes.
std::size_t estimate_memory(const NetworkConfig& config, const ModelOptions& options);

}  // namespace kgprobe
