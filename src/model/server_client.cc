#include "kgprobe/model/server_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/log.h"
#include "base/strings.h"
#include "model/server_words.h"

namespace kgprobe {
namespace {

constexpr int kAttempts = 6;
constexpr int kProbeAttempts = 3;
constexpr double kFirstWaitSeconds = 0.25;
constexpr double kLongestWaitSeconds = 600;
constexpr long kTooManyRequests = 429;

void collect_texts(const Json& value, std::vector<std::string>& texts) {
  constexpr std::size_t kShortestSecret = 5;  // Shorter ones are words such as "high".
  if (value.is_structured()) {
    for (const Json& item : value) collect_texts(item, texts);
  } else if (value.is_string() && value.get_ref<const std::string&>().size() >= kShortestSecret) {
    const std::string quoted = dumped(value);
    texts.insert(texts.end(), {value.get<std::string>(), quoted.substr(1, quoted.size() - 2)});
  }
}

}  // namespace

struct ServerClient::Attempt {
  long status = 0;  // 0 if no whole reply came.
  Json reply{};
  std::string problem{};  // Empty for a success.
  std::optional<double> retry_after{};
  bool is_unreachable = false;

  bool says_down() const { return status == 0 || status == 502 || status == 503; }
  // As against a sign that the server is busy or away.
  bool is_broken() const {
    return !retry_after && !is_unreachable && (status == 0 || status == 200 || status == 500);
  }
  double wait(int tries) const {
    const double longest = status == kTooManyRequests ? 30 : 4;
    return retry_after.value_or(std::min(std::ldexp(kFirstWaitSeconds, tries - 1), longest));
  }
};

ServerClient::ServerClient(const ServerSpec& server)
    : spec_(server),
      key_variable_(key_variable_of(server)),
      key_(trim(environment_variable(key_variable_.c_str()).value_or(""))) {
  spec_.url = base_url_of(server);
  if (!key_.empty()) secrets_.push_back(key_);
  collect_texts(server.extra, secrets_);
}

ServerClient::Attempt ServerClient::send(const HttpRequest& request) const {
  std::string text;
  const auto keep = [&](const HttpResponse&, std::string_view bytes) { text += bytes; };
  HttpResponse response;
  try {
    response = request.json.empty() ? http_get(request, keep) : http_post(request, keep);
  } catch (const TimedOut&) {
    // It is most likely still in the server's queue, which a copy would only lengthen.
    throw TimedOut(fmt::format(
        "{} gave no reply in {} s; raise the model's `timeout` or lower its `concurrency`",
        request.url, request.timeout_seconds));
  } catch (const Unreachable& error) {
    return {.problem = error.what(), .is_unreachable = true};
  } catch (const NetworkError& error) {
    return {.problem = error.what()};
  }
  Attempt attempt{.status = response.status,
                  .reply = parse_server_reply(text),
                  .retry_after = response.retry_after_seconds()};
  // A gateway that has already sent its status can report an error only in the body.
  if (const Json& error = member(attempt.reply, "error");
      attempt.status == 200 && !error.empty() && member(attempt.reply, "choices").empty()) {
    const std::size_t code = as_count(member(error, "code")).value_or(0);
    attempt.status = code >= 400 && code < 600 ? static_cast<long>(code) : 500;
  }
  if (attempt.status != 200) {
    attempt.problem = fmt::format("HTTP {}: {}", attempt.status, complaint_in(text, secrets_));
  } else if (!attempt.reply.is_object()) {
    attempt.problem = "the reply is not a JSON object";
  }
  return attempt;
}

void ServerClient::throw_if_final(const Attempt& attempt, const std::string& url) const {
  const long status = attempt.status;
  const std::string& problem = attempt.problem;
  if (status == kTooManyRequests &&
      member(member(attempt.reply, "error"), "code") == "insufficient_quota") {
    throw InputError(fmt::format("{} takes no more requests ({}); then run again to resume",
                                 base_url(), problem));
  }
  if (status < 300 || status == 408 || status == kTooManyRequests || status > 501) return;
  const auto cause = cause_of_refusal(status, attempt.reply, problem);
  if (status != 401 && cause != RequestRefused::Cause::kOther) throw RequestRefused(problem, cause);
  if (status == 401 || (status == 403 && !contains(problem, "logprobs"))) {
    throw InputError(fmt::format(
        "{} wants a valid key ({}); {}", base_url(), problem,
        key_variable_.empty() ? "with several servers, KGPROBE_API_KEY goes only where it is "
                                "named, so give this model an `api_key_env`"
                              : "put it in " + key_variable_));
  }
  if (status == 404 || status / 100 == 3) {
    throw RouteNotFound(fmt::format(
        "{} did not take the request ({}); check the model's `url` and `name`", url, problem));
  }
  if (status != 500) throw RequestRefused(problem, cause);
}

// A rate limit is waited out for as long as other requests get through. A server that has never
// answered is more likely misnamed than restarting.
bool ServerClient::is_worth_waiting(const Attempt& attempt, int tries,
                                    Clock::time_point start) const {
  if (attempt.retry_after == 0.0) return false;
  const std::chrono::seconds patience(spec_.patience);
  const Clock::time_point answered = last_answer_;
  if (attempt.status == kTooManyRequests)
    return Clock::now() < std::max(start, answered) + patience;
  const bool was_up =
      answered != Clock::time_point() || (attempt.is_unreachable && has_answered_probe_);
  if (!attempt.says_down() || !was_up) return false;
  if (tries >= kProbeAttempts && !has_warned_.exchange(true))
    log_warning(fmt::format("{} is down; waiting up to {} s for it", base_url(), spec_.patience));
  return Clock::now() < start + patience;
}

void ServerClient::note_answer(bool is_probe) const {
  if (is_probe) {
    has_answered_probe_ = true;
  } else {
    last_answer_ = Clock::now();
  }
  if (is_unreachable_.exchange(false)) ++restarts_;
  has_warned_ = false;
}

Json ServerClient::post(const std::string& path, Json body, Purpose purpose) const {
  const bool is_probe = purpose == Purpose::kProbe;
  body.merge_patch(spec_.extra);
  const HttpRequest request{.url = base_url() + path,
                            .bearer_token = key_,
                            .json = dumped(body),
                            .header = is_probe ? "X-Kgprobe-Probe: 1" : "",
                            .timeout_seconds = spec_.timeout};
  const Clock::time_point start = Clock::now();
  for (int tries = 1;; ++tries) {
    Attempt attempt = send(request);
    if (attempt.problem.empty()) {
      note_answer(is_probe);
      return std::move(attempt.reply);
    }
    throw_if_final(attempt, request.url);
    if (attempt.is_unreachable || attempt.status == 502) is_unreachable_ = true;

    const bool is_brief = is_probe && attempt.is_broken();
    const double wait = attempt.wait(tries) / (is_brief ? 4 : 1);
    const bool goes_on = is_brief ? tries < kProbeAttempts
                                  : is_worth_waiting(attempt, tries, start) || tries < kAttempts;
    if (!goes_on || wait > kLongestWaitSeconds) {
      const std::string message =
          fmt::format("{} failed {} ({}); check the server, and run again to resume", request.url,
                      counted(tries, "time"), attempt.problem);
      if (attempt.says_down() && !is_brief) throw ServerDown(message);
      throw NetworkError(message);
    }
    if (wait > 5) log_info(fmt::format("waiting {:.0f} s, since {} is busy", wait, base_url()));
    std::this_thread::sleep_for(std::chrono::duration<double>(wait));
  }
}

Json ServerClient::look_up(const std::string& url, const Json& body) const {
  constexpr std::size_t kSeconds = 30;
  try {
    const Attempt attempt = send({.url = url,
                                  .bearer_token = key_,
                                  .json = body.is_null() ? "" : dumped(body),
                                  .header = "X-Kgprobe-Probe: 1",
                                  .timeout_seconds = kSeconds,
                                  .follows_redirects = false});
    return attempt.problem.empty() ? attempt.reply : Json();
  } catch (const TimedOut&) {
    return nullptr;
  }
}

}  // namespace kgprobe
