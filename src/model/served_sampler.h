#pragma once

#include <memory>

#include "kgprobe/model/sampler.h"
#include "kgprobe/model/server_client.h"

namespace kgprobe {

/// Draws replies from /chat/completions, one a request, so that each has its own seed on any
/// server.
std::unique_ptr<Sampler> connect_served_sampler(const ServerSpec& server, const std::string& name,
                                                const std::optional<std::string>& system_prompt);

}  // namespace kgprobe
