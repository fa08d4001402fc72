#pragma once

#include <mutex>
#include <set>

#include "kgprobe/model/server_client.h"
#include "model/chat_completion.h"

namespace kgprobe {

struct ChatRequest {
  Json messages;
  Decoding decoding{};
  std::uint64_t seed = 0;
  std::size_t count = 1;
  bool lists_tokens = false;
  std::optional<std::string> chat_date{};
  ServerClient::Purpose purpose = ServerClient::Purpose::kWork;

  /// A probe of one user's turn.
  static ChatRequest probe(const std::string& prompt, const Decoding& decoding);
};

/// Words requests to /chat/completions in the way that one server takes them. It learns from a
/// refusal to leave out a field, but only where that changes nothing that was asked. Thread-safe.
class ChatEndpoint {
 public:
  /// The client must outlive it. Llama's templates are told the date, or they would print today's.
  ChatEndpoint(const ServerClient& client, std::string name, bool thinks, bool may_be_llama);

  /// Throws as ServerClient::post.
  ChatCompletion complete(const ChatRequest& request);

  /// Sends a field from now on, if the server takes it. A null ends that.
  void offer(const std::string& field, const Json& value);
  /// Whether to leave out all that OpenAI's own server lacks.
  void keep_to_standard(bool is_kept);
  /// False once the server has refused `top_k`.
  bool takes_top_k();

 private:
  Json body_of(const ChatRequest& request);
  bool learn_from(const std::string& complaint, const Json& body);

  const ServerClient* client_;
  std::string name_;
  bool may_be_llama_;
  std::mutex mutex_;
  Json offered_;
  std::set<std::string> refused_;
  bool keeps_to_standard_ = false;
};

/// Notices a server that cuts a long prompt and says nothing. The sign is that more text does not
/// raise its count of tokens. That takes a request, so it is tried only for a prompt that is longer
/// than any seen whole. Thread-safe.
class CutWatch {
 public:
  /// `short_count` is the server's count for a short prompt; 0 if it gives none.
  explicit CutWatch(std::size_t short_count) : short_count_(short_count) {}

  /// `count` is the server's for this request.
  bool was_cut(ChatEndpoint& endpoint, const ChatRequest& request, std::size_t count);

 private:
  std::mutex mutex_;
  std::size_t short_count_;
  std::size_t whole_bytes_ = 0;
  std::size_t whole_count_ = 0;
  std::size_t count_when_cut_ = 0;
  bool refuses_long_prompts_ = false;
};

}  // namespace kgprobe
