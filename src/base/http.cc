#include "kgprobe/base/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <exception>
#include <memory>

#include "kgprobe/base/files.h"
#include "kgprobe/base/strings.h"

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
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(handle, CURLOPT_HEADERDATA, &transfer);
  trust_site_certificates(handle);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> json_headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (method == Method::kPost) {
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, json_headers.get());
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.json.c_str());
  }
  if (method == Method::kGet) curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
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
  if (outcome != CURLE_OK) throw NetworkError(curl_easy_strerror(outcome));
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
  if (date < 0) return std::nullopt;
  return std::max(std::difftime(date, std::time(nullptr)), 0.0);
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
