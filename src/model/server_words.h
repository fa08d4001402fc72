#pragma once

#include <span>
#include <string>

#include "kgprobe/model/server_client.h"

// What a server's bytes say, however it words them.
namespace kgprobe {

/// Null if it is not JSON. Half a character, which a reply may end in, becomes U+FFFD.
Json parse_server_reply(std::string_view body);

/// An error's message, short and without the secrets that it may quote.
std::string complaint_in(std::string_view body, std::span<const std::string> secrets);

RequestRefused::Cause cause_of_refusal(long status, const Json& reply,
                                       const std::string& complaint);

}  // namespace kgprobe
