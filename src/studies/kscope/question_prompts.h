#pragma once

#include "prompt/examples.h"
#include "prompt/prompt_template.h"
#include "studies/kscope/question.h"
#include "studies/kscope/sample.h"

namespace kgprobe {

bool is_open(const Record& record, const SampleOptions& options);
/// With "none" first, if it is among them.
std::vector<Context> contexts_to_sample(const Record& record, const SampleOptions& options);

/// All that words a question's prompts, besides the question.
struct PromptSetup {
  /// Reads the examples.
  PromptSetup(PromptOptions given, SampleOptions chosen);

  /// The settings that are not the format's.
  Json describe(const Record& record) const;

  PromptOptions prompt;
  SampleOptions sampling;
  Examples examples;
};

/// How one question is asked in one context: each response's prompt and seed. None of it depends on
/// the number of responses, so a larger run begins with a smaller one.
class QuestionPrompts {
 public:
  /// A context with no text is none.
  QuestionPrompts(const Record& record, const Context& context, const PromptSetup& setup);

  const std::vector<Example>& examples() const { return examples_; }
  std::size_t wording(std::size_t response) const {
    return wording_order_[response % wordings_.size()];
  }
  std::uint64_t seed(std::size_t response) const { return seed_ + response; }
  const std::string& question(std::size_t response) const { return wordings_[wording(response)]; }
  std::string prompt(std::size_t response) const;
  /// The choices in the order of that prompt.
  std::vector<std::string> shown(std::size_t response) const;
  /// The index in the record of the choice that was shown in that place.
  std::size_t choice_at(std::size_t response, std::size_t place) const;

 private:
  std::size_t rotation(std::size_t response) const;

  std::vector<std::string> wordings_;
  std::vector<std::string> choices_;  ///< None for an open answer.
  bool is_short_;
  bool rotates_;
  bool ties_rotation_to_wording_ = false;
  PromptTemplate template_;
  std::string knowledge_;
  std::string shown_context_;
  std::vector<Example> examples_;
  std::uint64_t seed_;
  std::vector<std::size_t> wording_order_;
  std::size_t first_rotation_ = 0;
};

}  // namespace kgprobe
