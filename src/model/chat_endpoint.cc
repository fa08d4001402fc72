#include "model/chat_endpoint.h"

#include <fmt/chrono.h>

#include <cctype>
#include <ctime>

#include "base/strings.h"
#include "kgprobe/text/chat_format.h"

namespace kgprobe {
namespace {

constexpr std::uint64_t kSeedMask = 0x7FFF'FFFF;
// OpenAI's limit, and that of some of Azure's models.
constexpr int kMaxListed = 20;
constexpr int kFewListed = 5;

// Where the complaint has the field as a whole word.
std::size_t mention_of(const std::string& field, const std::string& complaint) {
  const auto is_word = [&](std::size_t at) {
    return at < complaint.size() &&
           (std::isalnum(static_cast<unsigned char>(complaint[at])) != 0 || complaint[at] == '_');
  };
  std::size_t at = complaint.find(field);
  while (at != std::string::npos && (is_word(at - 1) || is_word(at + field.size())))
    at = complaint.find(field, at + 1);
  return at;
}

// TGI refuses a top_p of 1, and OpenAI's reasoning models any setting at all.
bool is_dispensable(const std::string& field, const Json& value) {
  if (field == "temperature" || field == "top_p" || field == "n") return value == 1;
  return field == "seed" || field == "stream";
}

std::string llama_date(const std::string& date) {
  std::tm parts{};
  strptime(date.c_str(), "%Y-%m-%d", &parts);
  return fmt::format("{:%d %b %Y}", parts);
}

}  // namespace

ChatRequest ChatRequest::probe(const std::string& prompt, const Decoding& decoding) {
  return {.messages = Json::array({{{"role", "user"}, {"content", prompt}}}),
          .decoding = decoding,
          .purpose = ServerClient::Purpose::kProbe};
}

// Left unsaid, the first four take a server's own defaults, which cut the distribution's tail.
ChatEndpoint::ChatEndpoint(const ServerClient& client, std::string name, bool thinks,
                           bool may_be_llama)
    : client_(&client),
      name_(std::move(name)),
      may_be_llama_(may_be_llama),
      offered_({{"top_k", -1},
                {"min_p", 0},
                {"repetition_penalty", 1},
                {"repeat_penalty", 1},
                {"frequency_penalty", 0},
                {"chat_template_kwargs", {{"enable_thinking", thinks}}}}) {}

void ChatEndpoint::offer(const std::string& field, const Json& value) {
  const std::scoped_lock lock(mutex_);
  offered_.merge_patch({{field, value}});
}

void ChatEndpoint::keep_to_standard(bool is_kept) {
  const std::scoped_lock lock(mutex_);
  keeps_to_standard_ = is_kept;
}

bool ChatEndpoint::takes_top_k() {
  const std::scoped_lock lock(mutex_);
  return !keeps_to_standard_ && !refused_.contains("top_k");
}

Json ChatEndpoint::body_of(const ChatRequest& request) {
  const std::scoped_lock lock(mutex_);
  Json body = {{"model", name_},
               {"messages", request.messages},
               {"temperature", request.decoding.temperature},
               {"top_p", request.decoding.top_p},
               {refused_.contains("max_tokens") ? "max_completion_tokens" : "max_tokens",
                request.decoding.max_new_tokens},
               {"seed", request.seed & kSeedMask},
               {"n", request.count},
               {"stream", false}};
  if (request.lists_tokens) {
    body["logprobs"] = true;
    body["top_logprobs"] = refused_.contains("top_logprobs") ? kFewListed : kMaxListed;
  }
  for (const auto& [field, value] : offered_.items()) {
    if (!keeps_to_standard_ || field == "reasoning_effort") body[field] = value;
  }
  if (body.contains("chat_template_kwargs") && (may_be_llama_ || request.chat_date)) {
    body["chat_template_kwargs"]["date_string"] =
        llama_date(request.chat_date.value_or(kDefaultChatDate));
  }
  for (const std::string& field : refused_) {
    if (offered_.contains(field) || is_dispensable(field, member(body, field))) body.erase(field);
  }
  return body;
}

// Only the first field that it names, since a complaint may go on to quote the whole request.
bool ChatEndpoint::learn_from(const std::string& complaint, const Json& body) {
  const std::scoped_lock lock(mutex_);
  std::string named;
  std::size_t earliest = std::string::npos;
  for (const auto& [field, value] : body.items()) {
    const bool has_other_way =
        offered_.contains(field) || is_dispensable(field, value) ||
        (field == "top_logprobs" && value == kMaxListed) ||
        (field == "max_tokens" &&
         (contains(complaint, "max_completion_tokens") || contains(complaint, "nsupported") ||
          contains(complaint, "not supported")));
    const std::size_t at = mention_of(field, complaint);
    if (!has_other_way || at >= earliest) continue;
    named = field;
    earliest = at;
  }
  // vLLM's words for a list beyond its --max-logprobs.
  if (member(body, "top_logprobs") == kMaxListed && contains(complaint, "logprobs of"))
    named = "top_logprobs";
  if (!named.empty()) refused_.insert(named);
  return !named.empty();
}

ChatCompletion ChatEndpoint::complete(const ChatRequest& request) {
  while (true) {
    const Json body = body_of(request);
    try {
      return read_chat_completion(client_->post("/chat/completions", body, request.purpose));
    } catch (const RequestRefused& refusal) {
      // OpenAI's, when a hidden thought has used up the limit.
      if (contains(refusal.what(), "Could not finish the message"))
        return {.choices = {{.reply = {.end = Reply::End::kCutOff}, .has_thought = true}}};
      if (refusal.cause != RequestRefused::Cause::kOther || !learn_from(refusal.what(), body))
        throw;
    }
  }
}

}  // namespace kgprobe
