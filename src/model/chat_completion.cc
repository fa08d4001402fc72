#include "model/chat_completion.h"

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/http.h"
#include "kgprobe/model/scorer.h"
#include "text/opening_thought.h"

namespace kgprobe {
namespace {

std::string string_in(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

void read_part(const Json& part, ChatChoice& choice) {
  const std::string type = string_in(part, "type");
  if (part.is_string()) {
    choice.reply.text += part.get<std::string>();
  } else if (contains(type, "think") || contains(type, "reason") ||
             member(part, "thought") == true) {
    choice.has_thought = true;
  } else if (member(part, "text").is_string() || type == "refusal") {
    choice.reply.text += string_in(part, "text") + string_in(part, "refusal");
  } else if (!part.is_null()) {
    throw NetworkError("a message's content is not text");
  }
}

void read_message(const Json& message, ChatChoice& choice) {
  if (!message.is_object()) throw NetworkError("a choice has no message");
  const Json& content = member(message, "content");
  for (const Json& part : content.is_array() ? content : Json::array({content}))
    read_part(part, choice);
  if (choice.reply.text.empty()) choice.reply.text = string_in(message, "refusal");
  for (const char* key : {"reasoning_content", "reasoning", "thinking"})
    choice.has_thought |= !trim(string_in(message, key)).empty();
  if (choice.has_thought && trim(choice.reply.text).empty()) choice.reply.end = Reply::End::kCutOff;
  choice.has_thought |= opening_thought_of(choice.reply.text).has_words;
}

void read_likeliest(const Json& first, ChatChoice& choice) {
  constexpr double kMinusInfinity = -9999;  // As OpenAI and vLLM write it.
  choice.first_token = string_in(first, "token");
  for (const Json& listed : member(first, "top_logprobs")) {
    const Json& logprob = member(listed, "logprob");
    if (!logprob.is_number() || logprob <= kMinusInfinity) continue;
    choice.likeliest.push_back({string_in(listed, "token"), logprob.get<double>()});
  }
  std::ranges::stable_sort(choice.likeliest, std::greater(), &ListedToken::logprob);
}

ChatChoice read_choice(const Json& given) {
  const std::string reason = ascii_lower(string_in(given, "finish_reason"));
  if (reason == "abort" || reason == "error" || reason == "insufficient_system_resource")
    throw NetworkError("the server gave up on a reply");
  if (contains(reason, "filter") || reason == "safety" || reason == "sensitive" ||
      reason == "recitation" || reason == "prohibited_content") {
    return {.reply = {std::string(kReplyFiltered), Reply::End::kFailed}};
  }
  ChatChoice choice;
  read_message(member(given, "message"), choice);
  if (contains(reason, "length") || reason == "max_tokens") choice.reply.end = Reply::End::kCutOff;
  read_likeliest(item_or_null(member(member(given, "logprobs"), "content"), 0), choice);
  return choice;
}

}  // namespace

double ChatChoice::unlisted_mass() const {
  double mass = 1;
  for (const ListedToken& token : likeliest) mass -= std::exp(token.logprob);
  return mass;
}

ChatCompletion read_chat_completion(const Json& body) {
  const Json& given = member(body, "choices");
  if (!given.is_array() || given.empty()) throw NetworkError("the reply holds no message");
  std::vector<const Json*> in_order = mapped(given, [](const Json& choice) { return &choice; });
  std::ranges::stable_sort(in_order, {},
                           [](const Json* choice) { return as_count(member(*choice, "index")); });

  const Json& usage = member(body, "usage");
  ChatCompletion completion{.prompt_tokens = as_count(member(usage, "prompt_tokens")).value_or(0),
                            .model = string_in(body, "model"),
                            .is_from_ollama = member(body, "system_fingerprint") == "fp_ollama"};
  for (const Json* one : in_order) {
    ChatChoice& choice = completion.choices.emplace_back(read_choice(*one));
    choice.reply.tokens = as_count(member(usage, "completion_tokens")).value_or(0) / given.size();
    choice.has_thought |=
        as_count(member(member(usage, "completion_tokens_details"), "reasoning_tokens")) > 0U;
  }
  return completion;
}

}  // namespace kgprobe
