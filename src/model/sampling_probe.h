#pragma once

#include "model/chat_server.h"

namespace kgprobe {

/// How many independent replies the server gives to one request.
std::size_t probe_replies_per_request(ChatServer& server);

/// Throws InputError on evidence that the server does not draw from the model's whole distribution.
void require_full_distribution(ChatServer& server, std::size_t replies_per_request);

}  // namespace kgprobe
