#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "kgprobe/base/error.h"
#include "kgprobe/base/http.h"
#include "kgprobe/base/json.h"

namespace kgprobe {

/// An OpenAI-compatible server.
struct ServerSpec {
  std::string url;
  std::string api_key_env{};    ///< The variable that holds its key; see `key_variable_of`.
  std::size_t concurrency = 8;  ///< Requests in flight.
  std::size_t patience = 120;   ///< The seconds to wait while it is down or limits the rate.
  std::size_t timeout = 3600;   ///< The seconds to wait for one reply.
  Json extra = Json::object();  ///< Merged into every request. Its texts may be secrets.
  bool skips_cut_prompts = false;
  bool is_helper = false;  ///< It writes, judges or embeds, so its own answers are not measured.

  bool operator==(const ServerSpec&) const = default;
};

/// Such as "http://localhost:8000/v1". Throws InputError for a URL that cannot be used.
std::string base_url_of(const ServerSpec& server);

/// Notes that this process has been told of the server.
void declare_server(const ServerSpec& server);
/// Its own variable, else KGPROBE_API_KEY; but empty if that may be another declared server's.
std::string key_variable_of(const ServerSpec& server);

/// Nothing answers at the address, or what does says that the server is not there.
class ServerDown : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

/// The server has no such route or model.
class RouteNotFound : public InputError {
 public:
  using InputError::InputError;
};

/// The server answered that the request is wrong, so that repeating it would not help.
class RequestRefused : public std::runtime_error {
 public:
  enum class Cause { kLength, kFilter, kOther };

  RequestRefused(const std::string& words, Cause why) : runtime_error(words), cause(why) {}

  Cause cause;
};

/// Posts JSON. The key goes to this host alone, since no redirect is followed. Thread-safe.
class ServerClient {
 public:
  /// A probe is marked by a header, and gives up sooner on a broken reply.
  enum class Purpose { kWork, kProbe };

  /// Throws InputError for a URL that cannot be used.
  explicit ServerClient(const ServerSpec& server);

  const ServerSpec& spec() const { return spec_; }
  const std::string& base_url() const { return spec_.url; }

  /// Tries again after an overload or a broken reply, and waits as long as the server asks. Throws
  /// NetworkError or ServerDown when it gives up, InputError if the key or the address is wrong,
  /// and RequestRefused for any other refusal.
  Json post(const std::string& path, Json body, Purpose purpose = Purpose::kWork) const;
  /// One try at a route that may not exist: a GET, or with a body a POST. Null if it fails.
  Json look_up(const std::string& url, const Json& body = {}) const;

  /// How often the server has come back from being out of reach.
  std::size_t restarts() const { return restarts_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Attempt;

  Attempt send(const HttpRequest& request) const;
  void throw_if_final(const Attempt& attempt, const std::string& url) const;
  void note_answer(bool is_probe) const;
  bool is_worth_waiting(const Attempt& attempt, int tries, Clock::time_point start) const;

  ServerSpec spec_;
  std::string key_variable_;
  std::string key_;
  std::vector<std::string> secrets_;
  mutable std::atomic<Clock::time_point> last_answer_{};
  mutable std::atomic<bool> has_answered_probe_ = false;
  mutable std::atomic<bool> is_unreachable_ = false;
  mutable std::atomic<bool> has_warned_ = false;
  mutable std::atomic<std::size_t> restarts_ = 0;
};

}  // namespace kgprobe
