#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kgprobe {

/// The server could not be reached, or the connection broke.
class NetworkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// No connection was made.
class Unreachable : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

/// The request was sent, and its `timeout_seconds` passed.
class TimedOut : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

/// A request to this machine never goes through a proxy.
struct HttpRequest {
  std::string url;
  std::string bearer_token{};  ///< Never follows a redirect to another host.
  std::size_t first_byte = 0;  ///< Asks for a range, which the server may ignore.
  std::string json{};          ///< The body of a POST.
  std::string header{};        ///< A further one, as "Name: value".
  /// For the whole request, which may then be silent for as long. With 0, only a stall ends it.
  std::size_t timeout_seconds = 0;
  bool follows_redirects = true;  ///< Only a GET ever does.
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< Names in lower case.

  /// Empty if absent.
  std::string header(const std::string& name) const;
  /// From Retry-After, which is a number of seconds or a date, or else from RateLimit.
  std::optional<double> retry_after_seconds() const;
};

/// Sends again after a 429, a few times, and waits as long as the server asks.
HttpResponse within_rate_limit(const std::function<HttpResponse()>& send);

/// Does not follow redirects.
HttpResponse http_head(const HttpRequest& request);

using BodyReceiver = std::function<void(const HttpResponse&, std::string_view)>;

/// Follows redirects, and passes on the last response's body piece by piece.
HttpResponse http_get(const HttpRequest& request, const BodyReceiver& receive);
/// Does not follow redirects.
HttpResponse http_post(const HttpRequest& request, const BodyReceiver& receive);

}  // namespace kgprobe
