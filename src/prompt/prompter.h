#pragma once

#include <memory>
#include <optional>
#include <string>

#include "prompt/examples.h"
#include "prompt/prompt_template.h"

namespace kgprobe {

/// Its name and fingerprint, and with scores the prompt settings.
inline const Field<Json> kModel{"model", "score"};

/// Fills what `options` leaves unset from the record's `model`, as `score` wrote it.
PromptOptions inherit_options(PromptOptions options, const Record& record);

struct Prompt {
  std::string text;
  std::vector<std::string> targets;
  ScoreRequest request{};
  std::shared_ptr<const RequestEncoder> encoder{};  ///< Which has its examples.
};

/// Words the prompts whose choices one model scores.
class Prompter {
 public:
  /// Throws InputError for options that cannot be used. The model must outlive the prompter.
  Prompter(const Model& model, const PromptOptions& options);

  /// The knowledge prompt, or without a statement the base prompt.
  Prompt prompt(const Record& record, std::optional<std::string_view> statement) const;

  /// The prompt's text with the system prompt, examples and turn markers around it.
  static std::string full_text(const Prompt& prompt) {
    return prompt.encoder->scored_text(prompt.text);
  }

  /// Whether a choice's score is the mean over its tokens.
  bool takes_mean() const { return reduce_ == "mean" && !encoder_->sends_messages(); }
  const Model& model() const { return *model_; }
  const std::string& knowledge_template() const { return templates_.knowledge; }
  /// A record's `model` field. This reads the weights, to fingerprint them.
  Json describe() const;

 private:
  friend class QuestionPrompter;

  /// With examples that do not give this question's answer away.
  std::shared_ptr<const RequestEncoder> encoder_for(const Record& record) const;

  const Model* model_;
  std::string target_;
  std::string reduce_;
  Templates templates_;
  PromptTemplate base_;
  PromptTemplate knowledge_;
  FormatOptions format_;
  Examples examples_;
  std::shared_ptr<const RequestEncoder> encoder_;
};

/// The prompter for each record of a stream, in which some have their own `templates`.
class Prompters {
 public:
  /// As Prompter's.
  Prompters(const Model& model, PromptOptions options);

  const std::shared_ptr<const Prompter>& for_record(const Record& record);

 private:
  const Model* model_;
  PromptOptions options_;
  Json templates_;
  std::shared_ptr<const Prompter> prompter_;
};

/// Makes many prompts for one question, and words and tokenises its choices only once.
class QuestionPrompter {
 public:
  /// The prompter must outlive this one.
  QuestionPrompter(const Prompter& prompter, const Record& record);

  /// As Prompter::prompt.
  Prompt prompt(std::optional<std::string_view> statement);
  /// Whether the knowledge prompt with this statement is within the model's window.
  bool fits(std::string_view statement);
  /// As `prompt`, without its tokens.
  Prompt word(std::optional<std::string_view> statement) const;

 private:
  const Prompter* prompter_;
  std::string where_;
  std::string question_;
  std::string listed_choices_;
  std::string context_;
  std::vector<std::string> targets_;
  std::shared_ptr<const RequestEncoder> encoder_;
  RequestEncoder::Memory memory_;
};

}  // namespace kgprobe
