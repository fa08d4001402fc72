#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kgprobe/base/json.h"

namespace kgprobe {

/// What a template that prints the date is told by default. Llama 3.1's always prints this one.
constexpr const char* kDefaultChatDate = "2024-07-26";

struct ChatMessage {
  std::string role;  ///< "system", "user" or "assistant".
  std::string text;
};

/// Turn markers that a user gives in place of a template. Each holds "{text}" once.
struct ChatTurns {
  std::string system;  ///< Empty if there is no such role.
  std::string user;
  std::string assistant;
};

/// Writes a dialogue in a model's own markup. Its functions throw InputError for what the template
/// refuses, or what kgprobe cannot reproduce.
class ChatFormat {
 public:
  /// `variables` are the tokenizer's special tokens, such as bos_token. `today` is YYYY-MM-DD.
  ChatFormat(std::string model_name, const std::string& jinja_template, Json variables,
             const std::string& today);
  explicit ChatFormat(const ChatTurns& turns);

  /// The messages, and all that comes before the first character of the reply.
  ///
  /// This is the template's generation prompt, and then whatever a whole dialogue puts between that
  /// and the reply. A whole dialogue alone will not do: Mistral's drops the system prompt from it.
  std::string before_reply(const std::vector<ChatMessage>& messages) const;
  /// The messages, and all that comes before a reply that may begin with a thought.
  std::string before_thought(const std::vector<ChatMessage>& messages) const;
  /// The end of the generation prompt, if that opens a thought; else empty.
  const std::string& thought_start() const { return thought_start_; }
  /// False if it opens a thought that a whole dialogue lacks. `before_reply` then throws.
  bool can_skip_thought() const { return can_skip_thought_; }
  /// The reply as the template writes it, which may be trimmed.
  std::string reply(const std::string& text) const;
  /// What closes the reply's turn.
  const std::string& after_reply() const { return after_reply_; }

 private:
  void locate_reply();
  std::string generation_prompt(const std::vector<ChatMessage>& messages) const;

  std::string model_name_;

  std::function<std::string(const std::vector<ChatMessage>&, bool opens_reply)> render_;
  std::string sample_start_;  ///< A sample dialogue up to its reply.
  std::string reply_lead_;
  std::string after_reply_;
  std::string thought_start_;
  bool can_skip_thought_ = true;
};

}  // namespace kgprobe
