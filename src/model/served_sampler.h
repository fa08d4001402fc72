#pragma once

#include <memory>

#include "kgprobe/model/sampler.h"
#include "model/chat_server.h"

namespace kgprobe {

/// How many independent replies the server gives to one request.
std::size_t probe_replies_per_request(ChatServer& server);

/// Throws InputError on evidence that the server does not draw from the model's whole distribution.
void require_full_distribution(ChatServer& server, std::size_t replies_per_request);

/// Draws replies from /chat/completions. Neighbouring requests that differ only in their seeds go
/// together, where the server allows that.
std::unique_ptr<Sampler> make_served_sampler(std::shared_ptr<ChatServer> server,
                                             const std::optional<std::string>& system_prompt,
                                             const std::optional<std::string>& chat_date);

}  // namespace kgprobe
