#pragma once

#include "model/chat_server.h"

namespace kgprobe {

/// Scores requests that have a `chat`, from the likeliest first tokens that the server lists.
/// Throws InputError if the model begins with a thought.
std::unique_ptr<Scorer> make_letter_scorer(std::shared_ptr<ChatServer> server);

}  // namespace kgprobe
