#include "model/server_words.h"

#include <algorithm>
#include <charconv>

#include "base/json_line.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

constexpr std::size_t kEscapeBytes = 6;
constexpr unsigned kHighSurrogates = 0xD800;
constexpr unsigned kLowSurrogates = 0xDC00;

// Which block of 1,024 code points an escape at that place is in; 0 if there is none.
unsigned escaped_block(std::string_view json, std::size_t at) {
  if (at + kEscapeBytes > json.size() || json.substr(at, 2) != "\\u") return 0;
  unsigned code = 0;
  std::from_chars(&json[at + 2], &json[at] + kEscapeBytes, code, 16);
  return code & ~0x3FFU;
}

std::string without_lone_surrogates(std::string json) {
  for (auto at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const unsigned block = escaped_block(json, at);
    if (block == kHighSurrogates && escaped_block(json, at + kEscapeBytes) == kLowSurrogates) {
      at += kEscapeBytes;
    } else if (block == kHighSurrogates || block == kLowSurrogates) {
      json.replace(at + 2, 4, "FFFD");
    }
  }
  return json;
}

const Json& error_in(const Json& reply) {
  const Json& whole = reply.is_array() ? item_or_null(reply, 0) : reply;
  return member(whole, "error").is_object() ? member(whole, "error") : whole;
}

bool holds_any(const std::string& words, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) { return contains(words, sign); });
}

bool tells_of_filter(const std::string& words) {
  return holds_any(words, {"content_filter", "content filter", "content_policy", "content policy",
                           "content management policy", "responsibleaipolicyviolation",
                           "was flagged", "data_inspection_failed", "content exists risk",
                           "prohibited_content", "safety system"});
}

bool tells_of_length(const std::string& words) {
  if (holds_any(words, {"unsupported parameter", "unrecognized request", "unknown parameter"}))
    return false;
  if (holds_any(words, {"context length", "context_length", "context size", "context window",
                        "context limit", "maximum model length", "max_model_len", "too many tokens",
                        "maximum prompt length", "maximum allowed length", "reduce the length",
                        "`inputs` tokens", "`inputs` must have less"}))
    return true;
  return holds_any(words, {"too long", "too large", "exceed"}) &&
         holds_any(words, {"prompt", "input", "messages"}) &&
         !holds_any(words, {"logprobs", "quota", "rate limit", "budget"});
}

}  // namespace

Json parse_server_reply(std::string_view body) {
  try {
    return parse_json_line(without_lone_surrogates(mended_utf8(body)));
  } catch (const Json::exception&) {
    return nullptr;
  }
}

std::string complaint_in(std::string_view body, std::span<const std::string> secrets) {
  constexpr std::size_t kLongest = 400;
  const Json reply = parse_server_reply(body);
  const Json& error = error_in(reply);
  std::string words = reply.is_null() ? std::string(body) : dumped(reply);
  for (const char* key : {"detail", "error", "message"}) {
    if (member(error, key).is_string()) words = error.at(key);
  }
  if (const Json& field = member(error, "param");
      field.is_string() && !contains(words, field.get<std::string>())) {
    words = field.get<std::string>() + ": " + words;
  }
  for (const std::string& secret : secrets) words = replace_all(words, secret, "[hidden]");
  return mended_utf8(trim(words).substr(0, kLongest));
}

RequestRefused::Cause cause_of_refusal(long status, const Json& reply,
                                       const std::string& complaint) {
  using enum RequestRefused::Cause;
  const Json& error = error_in(reply);
  const std::string words =
      ascii_lower(complaint + dumped(member(error, "code")) + dumped(member(error, "type")));
  if (tells_of_filter(words)) return kFilter;
  // llama.cpp's 500 about its context size means only that other requests have filled it.
  if (status >= 500 && !contains(words, "input")) return kOther;
  return status == 413 || tells_of_length(words) ? kLength : kOther;
}

}  // namespace kgprobe
