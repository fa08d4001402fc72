#include "kgprobe/base/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <exception>
#include <memory>
#include <thread>

#include "base/log.h"
#include "base/strings.h"
#include "kgprobe/base/files.h"

namespace kgprobe {
namespace {

constexpr long kConnectSeconds = 20;
constexpr long kStallSeconds = 300;  // A mirror may fetch a whole file before its first byte.

struct Transfer {
  CURL* handle = nullptr;
  const BodyReceiver* receive = nullptr;
  HttpResponse response{};
  std::exception_ptr failure{};  // Exceptions must not unwind through libcurl.
};

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    transfer.response.headers.clear();
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    transfer.response.headers[ascii_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  return size;
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    (*transfer.receive)(transfer.response, {data, size});
    return size;
  } catch (...) {
    transfer.failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

// libcurl, unlike the curl program and Python, ignores the variables that name a site's own
// certificate authorities.
void trust_site_certificates(CURL* handle) {
  for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}) {
    if (const auto bundle = environment_variable(name)) {
      curl_easy_setopt(handle, CURLOPT_CAINFO, bundle->c_str());
      return;
    }
  }
}

void bypass_proxy_for_loopback(CURL* handle) {
  std::string hosts = environment_variable("no_proxy")
                          .value_or(environment_variable("NO_PROXY").value_or("localhost"));
  if (hosts != "*") hosts += ",localhost,127.0.0.0/8,::1,0.0.0.0";
  curl_easy_setopt(handle, CURLOPT_NOPROXY, hosts.c_str());
}

void limit_time(CURL* handle, std::size_t seconds) {
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  if (seconds > 0) {
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, static_cast<long>(seconds));
    return;
  }
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
}

[[noreturn]] void throw_failure(CURL* handle, CURLcode outcome, const HttpRequest& request) {
  const char* const words = curl_easy_strerror(outcome);
  long sent_bytes = 0;
  curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
  if (sent_bytes == 0) throw Unreachable(words);
  if (outcome == CURLE_OPERATION_TIMEDOUT && request.timeout_seconds > 0) throw TimedOut(words);
  throw NetworkError(words);
}

enum class Method { kHead, kGet, kPost };

HttpResponse perform(Method method, const HttpRequest& request, const BodyReceiver* receive) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* handle = owner.get();
  if (kStarted != CURLE_OK || handle == nullptr) throw NetworkError("libcurl failed to start");

  Transfer transfer{.handle = handle, .receive = receive};
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "kgprobe/" KGPROBE_VERSION);
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  limit_time(handle, request.timeout_seconds);
  bypass_proxy_for_loopback(handle);
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(handle, CURLOPT_HEADERDATA, &transfer);
  trust_site_certificates(handle);
  curl_slist* list = nullptr;
  if (!request.header.empty()) list = curl_slist_append(list, request.header.c_str());
  if (method == Method::kPost) {
    list = curl_slist_append(list, "Content-Type: application/json");
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.json.c_str());
  }
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl_slist_free_all);
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  if (method == Method::kGet && request.follows_redirects)
    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  if (method == Method::kHead) {
    curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
  } else {
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  }
  if (!request.bearer_token.empty()) {
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
  }
  if (request.first_byte > 0) {
    curl_easy_setopt(handle, CURLOPT_RANGE, fmt::format("{}-", request.first_byte).c_str());
  }

  const CURLcode outcome = curl_easy_perform(handle);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (outcome != CURLE_OK) throw_failure(handle, outcome, request);
  return transfer.response;
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<double> HttpResponse::retry_after_seconds() const {
  const std::string value = header("retry-after");
  if (const auto seconds = parse_number(value)) return std::max(*seconds, 0.0);
  const std::time_t date = curl_getdate(value.c_str(), nullptr);
  if (date >= 0) return std::max(std::difftime(date, std::time(nullptr)), 0.0);
  const std::string limit = header("ratelimit");  // The Hub's: "api";r=0;t=55
  for (const std::string_view part : split(limit, ';')) {
    if (status == 429 && trim(part).starts_with("t=")) return parse_number(trim(part).substr(2));
  }
  return std::nullopt;
}

HttpResponse within_rate_limit(const std::function<HttpResponse()>& send) {
  constexpr int kAttempts = 6;
  constexpr double kLongestWaitSeconds = 600;
  for (int attempt = 1;; ++attempt) {
    HttpResponse response = send();
    const double wait = response.retry_after_seconds().value_or(0.5 * (1 << (attempt - 1)));
    if (response.status != 429 || attempt == kAttempts || wait > kLongestWaitSeconds)
      return response;
    if (wait > 5) log_info(fmt::format("waiting {:.0f} s for a rate limit", wait));
    std::this_thread::sleep_for(std::chrono::duration<double>(wait));
  }
}

HttpResponse http_head(const HttpRequest& request) {
  return perform(Method::kHead, request, nullptr);
}

HttpResponse http_get(const HttpRequest& request, const BodyReceiver& receive) {
  return perform(Method::kGet, request, &receive);
}

HttpResponse http_post(const HttpRequest& request, const BodyReceiver& receive) {
  return perform(Method::kPost, request, &receive);
}

}  // namespace kgprobe
