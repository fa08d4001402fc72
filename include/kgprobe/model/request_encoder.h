#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/error.h"
#include "kgprobe/base/json.h"
#include "kgprobe/model/model.h"
#include "kgprobe/text/chat_format.h"

namespace kgprobe {

/// How text becomes tokens; docs/models.md has the formats. What is unset takes the model's
/// default.
struct FormatOptions {
  std::optional<std::string> format{};     ///< "paper", "plain" or "chat".
  std::optional<bool> eos{};               ///< Whether a target ends in a scored EOS.
  std::optional<std::string> separator{};  ///< Between a prompt and its target, outside a chat.
  std::optional<std::string> system_prompt{};
  std::optional<std::string> chat_date{};  ///< YYYY-MM-DD, for a template that prints the date.
  /// Markers to use in place of the chat template, each with "{text}".
  std::optional<std::string> system_turn{};
  std::optional<std::string> user_turn{};
  std::optional<std::string> assistant_turn{};
  std::optional<bool> thinking{};  ///< By default off, wherever it can be turned off.
};

class TooLongError : public InputError {
 public:
  using InputError::InputError;
};

/// Turns a prompt and its targets into the tokens that one model scores.
class RequestEncoder {
 public:
  /// Throws InputError for a format that the model cannot take. The model must outlive the encoder.
  /// With `targets_are_letters`, a server that cannot score ids is sent messages.
  RequestEncoder(const Model& model, const FormatOptions& options,
                 const std::vector<Example>& examples = {}, bool targets_are_letters = false);

  /// Throws InputError if a target has no tokens, and TooLongError beyond the model's window.
  ScoreRequest encode(const std::string& prompt, const std::vector<std::string>& targets) const;
  /// What one prompt has shown about the tokens of its targets.
  struct Memory {
    std::vector<TokenIds> targets;
    std::string last_text;  ///< How that prompt ended.
    TokenIds last_ids;
    std::size_t resplit = 0;  ///< How many of those tokens went to the targets.
  };
  /// The same, but faster for a series of prompts that have the same targets and share `memory`.
  ScoreRequest encode(const std::string& prompt, const std::vector<std::string>& targets,
                      Memory& memory) const;

  /// The tokens after which a reply is generated, however many they are.
  TokenIds encode_prompt(const std::string& prompt) const;
  /// The tokens that end such a reply.
  TokenIds stop_ids() const;

  /// Whether such a reply may begin with a thought.
  bool thinks() const { return thinks_; }
  /// What those tokens have already written of that thought.
  std::string reply_start() const { return thinks_ && chat_ ? chat_->thought_start() : ""; }

  /// The prompt with all that the format puts around it, before a generated reply.
  std::string full_text(const std::string& prompt) const;
  /// The same before a scored one.
  std::string scored_text(const std::string& prompt) const;
  bool sends_messages() const { return sends_messages_; }

  /// The options that bear on this model, with their defaults filled in.
  const Json& describe() const { return description_; }

 private:
  void set_up_messages(const FormatOptions& options, const std::vector<Example>& examples);
  ScoreRequest encode_messages(const std::string& prompt, std::size_t letters) const;
  void set_history(const FormatOptions& options, const std::vector<Example>& examples);
  void set_up_chat(const FormatOptions& options, const std::vector<Example>& examples);
  void set_up_text(const FormatOptions& options, const std::vector<Example>& examples);
  std::string dialogue(std::vector<ChatMessage> history, std::string prompt, bool may_think) const;
  ScoreRequest encode_apart(const std::string& prompt, const std::vector<std::string>& targets,
                            Memory& memory) const;
  ScoreRequest encode_joined(const std::string& prompt, const std::vector<std::string>& targets,
                             Memory& memory) const;
  std::string markup_before_reply(const std::string& prompt, bool may_think) const;
  TokenIds tokens_from_start(std::string_view text) const;
  ScoreRequest split_at_join(const std::string& head, const TokenIds& alone,
                             const std::vector<std::string>& targets) const;
  void check_length(const ScoreRequest& request) const;

  const Model* model_;
  bool sends_messages_;
  const BpeTokenizer* decoder_ = nullptr;  ///< Null for T5.
  std::string format_;
  bool eos_ = false;
  TokenId eos_id_ = -1;
  bool thinks_ = false;
  bool must_think_ = false;
  std::string separator_;
  std::string opening_;  ///< The system prompt and the examples, outside a chat.
  std::optional<ChatFormat> chat_;
  std::vector<ChatMessage> history_;
  std::vector<ChatMessage> shielded_history_;
  std::string end_of_turn_;  ///< The markup to score after a reply, if `eos_`.
  Json description_;
};

}  // namespace kgprobe
