#include "kgprobe/model/server_client.h"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "kgprobe/base/error.h"
#include "kgprobe/base/http.h"
#include "kgprobe/base/json_line.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

constexpr int kAttempts = 6;
constexpr double kFirstWaitSeconds = 0.25;
constexpr double kLongestWaitSeconds = 600;

std::string base_url_of(const std::string& given) {
  std::string url(trim_end(given, "/"));
  const auto parts = split(url, '/');
  if (parts.size() < 3 || (!url.starts_with("http://") && !url.starts_with("https://"))) {
    throw InputError(
        "a served model's `url` must start with http:// or https://, as in "
        "http://localhost:8000/v1");
  }
  // The URL is written into messages and the manifest.
  if (contains(parts[2], "@") || contains(url, "?")) {
    throw InputError(
        "a served model's `url` must hold no password or query; put the key in KGPROBE_API_KEY");
  }
  if (parts.size() == 3) return url + "/v1";
  if (url.ends_with("/completions")) url.erase(url.rfind('/'));
  return url;
}

Json parsed_or_null(const std::string& body) {
  try {
    return parse_json_line(body);
  } catch (const Json::exception&) {
    return nullptr;
  }
}

// The server's own words, which may quote the key.
std::string complaint_in(const std::string& body, const std::string& key) {
  constexpr std::size_t kLongest = 300;
  const Json reply = parsed_or_null(body);
  std::string words = body;
  for (const Json* place :
       {&member(reply, "message"), &member(member(reply, "error"), "message")}) {
    if (place->is_string()) words = *place;
  }
  return std::string(trim(key.empty() ? words : replace_all(words, key, "[key]")))
      .substr(0, kLongest);
}

[[noreturn]] void give_up(long status, const std::string& message) {
  if (status == 0 || status == 502 || status == 503) throw ServerDown(message);
  throw NetworkError(message);
}

}  // namespace

ServerClient::ServerClient(const ServerSpec& server)
    : base_url_(base_url_of(server.url)),
      key_variable_(server.api_key_env),
      key_(trim(environment_variable(key_variable_.c_str()).value_or(""))) {}

Json ServerClient::post(const std::string& path, const Json& body) const {
  const HttpRequest request{.url = base_url_ + path, .bearer_token = key_, .json = body.dump()};
  for (int attempt = 1;; ++attempt) {
    std::string text;
    std::string problem;
    HttpResponse response;
    try {
      response =
          http_post(request, [&](const HttpResponse&, std::string_view bytes) { text += bytes; });
      Json reply = parsed_or_null(text);
      if (response.status == 200 && reply.is_object()) return reply;
      problem = response.status == 200
                    ? "the reply is not a JSON object"
                    : fmt::format("HTTP {}: {}", response.status, complaint_in(text, key_));
    } catch (const NetworkError& error) {
      problem = error.what();
    }

    const long status = response.status;
    if (status == 401 || status == 403) {
      throw InputError(fmt::format("{} wants a valid key ({}); put it in {}", base_url_, problem,
                                   key_variable_));
    }
    if (status == 404 || status / 100 == 3) {
      throw InputError(
          fmt::format("{} did not take the request ({}); check the model's `url` and `name`",
                      request.url, problem));
    }
    if (status / 100 == 4 && status != 408 && status != 429) throw RequestRefused(problem);
    const double wait =
        response.retry_after_seconds().value_or(kFirstWaitSeconds * (1 << (attempt - 1)));
    if (attempt == kAttempts || wait > kLongestWaitSeconds) {
      give_up(status, fmt::format("{} failed {} ({}); check the server, and run again to resume",
                                  request.url, counted(attempt, "time"), problem));
    }
    if (wait > 5) log_info(fmt::format("waiting {:.0f} s, as {} asks", wait, base_url_));
    std::this_thread::sleep_for(std::chrono::duration<double>(wait));
  }
}

}  // namespace kgprobe
