#pragma once

#include "engine/preview.h"
#include "engine/run.h"
#include "model/responder.h"
#include "prompt/examples.h"
#include "prompt/prompt_template.h"

namespace kgprobe::rag {

/// Rejects the record if one has {choices}.
Templates templates_for(const PromptOptions& options, const Record& record);
Examples solved_examples(const PromptOptions& options);
/// Nothing if it has none, or a blank one.
std::optional<std::string> logged_response(const Record& record);

/// What the probed model is asked with, whatever the question. Thread-safe.
class Asker {
 public:
  explicit Asker(const Run& run);

  Runtime& runtime() const { return *runtime_; }
  Responder& responder() { return responder_; }
  /// A served model gives only replies, and one that is made to think cannot be scored without
  /// that.
  bool can_score() const { return can_score_; }
  /// The user's own prompt may ask for more than a few words.
  bool has_own_prompt() const { return has_own_prompt_; }
  Json describe(const Record& record) const;

 private:
  friend class Question;

  Runtime* runtime_;
  PromptOptions options_;
  Responder responder_;
  Examples examples_;
  bool can_score_;
  bool has_own_prompt_;
  Decoding decoding_;
};

/// One question's prompts. The asker must outlive it.
class Question {
 public:
  Question(const Asker& asker, const Record& record);

  /// With those passages, or without any the base prompt.
  std::string prompt(std::optional<std::string_view> passages) const;
  /// Whether that leaves room for a reply.
  bool fits(const std::string& passages) const;
  SampleRequest request(std::string text) const { return {std::move(text), asker_->decoding_}; }
  /// Nothing if the model cannot score them: if they are too long, or one has no tokens.
  std::optional<ScoreRequest> scoring(const std::string& text,
                                      const std::vector<std::string>& targets) const;

  const std::vector<Example>& examples() const { return examples_; }
  /// For `kgprobe prompts`.
  Json show(const std::string& text) const {
    return Preview::describe(text, encoder_.get(), examples_);
  }

 private:
  const Asker* asker_;
  std::string question_;
  PromptTemplate base_;
  PromptTemplate knowledge_;
  std::string context_;
  std::vector<Example> examples_;
  std::shared_ptr<const RequestEncoder> encoder_;
};

}  // namespace kgprobe::rag
