#pragma once

#include <memory>

#include "kgprobe/model/sampler.h"
#include "model/chat_server.h"

namespace kgprobe {

/// Draws replies from /chat/completions. Neighbouring requests that differ only in their seeds go
/// together, where the server allows that.
std::unique_ptr<Sampler> make_served_sampler(std::shared_ptr<ChatServer> server,
                                             const std::optional<std::string>& system_prompt,
                                             const std::optional<std::string>& chat_date);

}  // namespace kgprobe
