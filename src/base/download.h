#pragma once

#include <string>

#include "kgprobe/base/files.h"

namespace kgprobe {

struct Download {
  std::string url;
  std::string bearer_token{};
  std::string label;       ///< What to call the file in messages.
  std::string checksum{};  ///< A SHA-256 or a git blob id, in hex; empty if unknown.
  Path destination;
  Path lock_file;  ///< Lets one process fetch the file while the others wait for it.
};

/// Fetches the file unless the destination exists. A broken transfer goes on from where it stopped,
/// in this call or a later one, and the destination appears only once its checksum holds.
void download_once(const Download& download);

/// For a message or a manifest: without the name and the password before its host.
std::string without_login(std::string address);

}  // namespace kgprobe
