#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kgprobe/model/model.h"

namespace kgprobe {

/// Turns "auto" into a device. Throws InputError for one that this machine or build lacks.
std::string resolve_device(const std::string& requested);

/// A scorer that runs in this process. The options' device and dtype are no longer "auto".
std::unique_ptr<Scorer> load_local_scorer(const T5Config& config,
                                          const std::vector<Path>& weight_files,
                                          const ModelOptions& options);

}  // namespace kgprobe
