#include "model/served_sampler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "kgprobe/base/error.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "model/sample_workers.h"

namespace kgprobe {
namespace {

// So many in a row mean a broken server, and not bad luck.
constexpr std::size_t kMostFailuresInARow = 32;
constexpr std::uint64_t kSeedMask = 0x7FFF'FFFF;

// Left unsaid, these take a server's own defaults, which cut the distribution's tail.
Json further_settings() {
  return {{"top_k", -1}, {"min_p", 0}, {"repetition_penalty", 1}, {"repeat_penalty", 1}};
}

bool names_further_setting(const std::string& complaint) {
  const Json settings = further_settings();
  return std::ranges::any_of(settings.get_ref<const Json::object_t&>(),
                             [&](const auto& entry) { return contains(complaint, entry.first); });
}

bool is_about_length(const std::string& complaint) {
  const std::string words = ascii_lower(complaint);
  return std::ranges::any_of(std::array{"context", "too long", "too large", "http 413"},
                             [&](const char* sign) { return contains(words, sign); });
}

Reply read_reply(const Json& body) {
  const Json& choices = member(body, "choices");
  if (!choices.is_array() || choices.size() != 1 || !member(choices[0], "message").is_object()) {
    throw NetworkError("the reply does not hold exactly one message");
  }
  const Json& reason = member(choices[0], "finish_reason");
  if (reason == "abort" || reason == "error") throw NetworkError("the server gave up on a reply");
  const Json& content = member(choices[0].at("message"), "content");
  return {.text = content.is_string() ? content.get<std::string>() : "",
          .end = reason == "length" ? Reply::End::kCutOff : Reply::End::kFinished,
          .tokens = as_count(member(member(body, "usage"), "completion_tokens")).value_or(0)};
}

class ChatServer {
 public:
  ChatServer(const ServerSpec& server, std::string name, std::optional<std::string> system_prompt)
      : client_(server),
        name_(std::move(name)),
        system_prompt_(std::move(system_prompt)),
        patience_(server.patience) {}

  Reply ask(const SampleRequest& request) {
    try {
      Reply reply = read_reply(post_through_outage(request));
      has_answered_ = true;
      failures_in_a_row_ = 0;
      return reply;
    } catch (const RequestRefused& refusal) {
      if (is_about_length(refusal.what())) return {.end = Reply::End::kPromptTooLong};
      throw InputError(fmt::format("{} refused a request ({}); check the model's settings",
                                   client_.base_url(), refusal.what()));
    } catch (const ServerDown&) {
      throw;
    } catch (const NetworkError& error) {
      if (++failures_in_a_row_ < kMostFailuresInARow) return {.end = Reply::End::kFailed};
      throw NetworkError(
          fmt::format("{} requests in a row failed: {}", kMostFailuresInARow, error.what()));
    }
  }

 private:
  // A server that has never answered is more likely misnamed than restarting.
  Json post_through_outage(const SampleRequest& request) {
    std::optional<std::chrono::steady_clock::time_point> deadline;
    while (true) {
      try {
        return post(request);
      } catch (const ServerDown&) {
        const auto now = std::chrono::steady_clock::now();
        if (!deadline) deadline = now + patience_;
        if (!has_answered_ || now >= *deadline) throw;
        if (!is_down_.exchange(true)) {
          log_warning(fmt::format("{} is down; waiting up to {} s for it", client_.base_url(),
                                  patience_.count()));
        }
      }
    }
  }

  Json post(const SampleRequest& request) {
    Json messages = Json::array();
    if (system_prompt_) messages.push_back({{"role", "system"}, {"content", *system_prompt_}});
    messages.push_back({{"role", "user"}, {"content", request.prompt}});
    Json body = {{"model", name_},
                 {"messages", std::move(messages)},
                 {"temperature", request.decoding.temperature},
                 {"top_p", request.decoding.top_p},
                 {"max_tokens", request.decoding.max_new_tokens},
                 {"presence_penalty", 0},
                 {"frequency_penalty", 0},
                 {"seed", request.seed & kSeedMask},
                 {"n", 1},
                 {"stream", false}};
    const bool sends_further = takes_further_settings_;
    if (sends_further) body.update(further_settings());
    try {
      Json reply = client_.post("/chat/completions", body);
      is_down_ = false;
      return reply;
    } catch (const RequestRefused& refusal) {
      if (!sends_further || !names_further_setting(refusal.what())) throw;
    }
    if (takes_further_settings_.exchange(false)) {
      log_warning(client_.base_url() +
                  " takes no top_k, min_p or repetition penalty, so its own apply");
    }
    return post(request);
  }

  ServerClient client_;
  std::string name_;
  std::optional<std::string> system_prompt_;
  std::chrono::seconds patience_;
  std::atomic<bool> takes_further_settings_ = true;
  std::atomic<bool> has_answered_ = false;
  std::atomic<bool> is_down_ = false;
  std::atomic<std::size_t> failures_in_a_row_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> connect_served_sampler(const ServerSpec& server, const std::string& name,
                                                const std::optional<std::string>& system_prompt) {
  const auto chat = std::make_shared<ChatServer>(server, name, system_prompt);
  return std::make_unique<SampleWorkers>(server.concurrency, [chat](SampleWorkers& workers) {
    while (const auto jobs = workers.take(0, [](const SampleRequest&) { return false; })) {
      for (const SampleWorkers::Job& job : *jobs) workers.finish(job, chat->ask(*job.request));
    }
  });
}

}  // namespace kgprobe
