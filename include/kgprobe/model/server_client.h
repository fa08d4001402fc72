#pragma once

#include <functional>
#include <string>

#include "kgprobe/base/http.h"
#include "kgprobe/base/json.h"

namespace kgprobe {

/// An OpenAI-compatible server.
struct ServerSpec {
  std::string url;
  std::string api_key_env =
      "KGPROBE_API_KEY";        ///< The variable that holds the key, if there is one.
  std::size_t concurrency = 8;  ///< Requests in flight.
  std::size_t patience = 120;   ///< The seconds that sampling waits for it to come back.
};

/// Nothing answers at the address, or what does says that the server is not there.
class ServerDown : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

/// The server answered that the request is wrong, so that repeating it would not help.
class RequestRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Posts JSON. The key goes to this host alone, since no redirect is followed. Thread-safe.
class ServerClient {
 public:
  /// Throws InputError for a URL that cannot be used.
  explicit ServerClient(const ServerSpec& server);

  /// Such as "http://localhost:8000/v1".
  const std::string& base_url() const { return base_url_; }

  /// Tries a few times after a timeout, an overload or a broken reply, and waits as long as the
  /// server asks. Throws NetworkError or ServerDown when it gives up, InputError if the key or the
  /// address is wrong, and RequestRefused for any other refusal.
  Json post(const std::string& path, const Json& body) const;

 private:
  std::string base_url_;
  std::string key_variable_;
  std::string key_;
};

}  // namespace kgprobe
