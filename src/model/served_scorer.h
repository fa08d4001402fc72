#pragma once

#include <memory>

#include "kgprobe/model/model.h"

namespace kgprobe {

/// Scores through a server's /completions, from the log-probabilities of echoed token ids. It first
/// tries the server, and throws InputError if that cannot give them.
std::unique_ptr<Scorer> connect_served_scorer(const ServerSpec& server, const std::string& name,
                                              const ModelOptions& options);

}  // namespace kgprobe
