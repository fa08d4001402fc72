#pragma once

#include "model/chat_endpoint.h"
#include "model/server_behaviour.h"

namespace kgprobe {

/// A served model's chat route, after a probe of it. Thread-safe.
class ChatServer {
 public:
  /// Makes the probe, and carries on without what that cannot learn. Throws ServerDown, or
  /// InputError for a wrong key.
  ChatServer(std::shared_ptr<const ServerClient> client, std::string name,
             const ModelOptions& options, ModelListing listing, bool should_think);

  /// A reply gets as much of its limit as the window leaves. Throws PromptRefused for a filtered or
  /// over-long prompt, InputError for any other refusal and for a prompt that the server cut, and
  /// NetworkError.
  ChatCompletion ask(const ChatRequest& request);
  /// Nothing if the server refuses or fails.
  std::optional<ChatCompletion> try_probe(const ChatRequest& request);

  const ServerClient& client() const { return *client_; }
  const std::string& name() const { return name_; }
  ChatEndpoint& endpoint() { return endpoint_; }
  /// Whether its replies begin with a thought, shown or hidden.
  bool thinks() const { return thinks_; }
  bool lists_tokens() const { return lists_tokens_; }
  std::optional<std::size_t> window() const { return listing_.window; }
  const std::optional<OllamaModel>& ollama() const { return ollama_; }
  const Recognition& recognition() const { return recognition_; }

 private:
  std::optional<ChatCompletion> ask_fixed_question(std::size_t tokens);
  std::optional<ChatCompletion> find_accepted_form();
  void settle_thinking(ChatCompletion& answer, bool should_think);
  std::optional<Behaviour> behaviour_in(const std::optional<ChatCompletion>& answer) const;
  std::optional<Behaviour> behaviour_now();
  ChatCompletion complete_within_window(ChatRequest request);
  [[noreturn]] void reject_cut_prompt(std::size_t kept_tokens) const;

  std::shared_ptr<const ServerClient> client_;
  std::string name_;
  ModelListing listing_;
  ChatEndpoint endpoint_;
  std::atomic<bool> takes_greedy_ = true;
  bool lists_tokens_ = true;
  bool thinks_ = false;
  bool template_opens_thought_ = false;
  std::optional<OllamaModel> ollama_;
  Recognition recognition_;
  std::unique_ptr<CutWatch> cut_watch_;
  RestartWatch restart_watch_;
};

/// All that tells a served model from another without asking its server, as a hash.
std::string served_subject(const ServerClient& client, const std::string& name);

/// Scores requests that have a `chat`, from the likeliest first tokens that the server lists.
/// Throws InputError if the model begins with a thought.
std::unique_ptr<Scorer> make_letter_scorer(std::shared_ptr<ChatServer> server);

}  // namespace kgprobe
