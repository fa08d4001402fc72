#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kgprobe/base/json.h"

namespace kgprobe {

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
  /// The reply as the template writes it, which may be trimmed.
  std::string reply(const std::string& text) const;
  /// What closes the reply's turn.
  const std::string& after_reply() const { return after_reply_; }

 private:
  void locate_reply();

  std::string model_name_;

  std::function<std::string(const std::vector<ChatMessage>&, bool opens_reply)> render_;
  std::string sample_start_;  ///< A sample dialogue up to its reply.
  std::string reply_lead_;
  std::string after_reply_;
};

}  // namespace kgprobe
