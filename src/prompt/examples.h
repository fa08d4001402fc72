#pragma once

#include <functional>

#include "prompt/prompt_options.h"

namespace kgprobe {

/// The solved questions that are shown before every prompt.
class Examples {
 public:
  Examples() = default;
  /// Reads the options' file. `word` puts a question and its answer as the study does.
  Examples(const PromptOptions& options, const std::function<Example(const Record&)>& word,
           bool needs_choices);

  std::vector<Example> usual() const;
  /// Nothing unless one of the usual ones would give this question's answer away.
  std::optional<std::vector<Example>> without_itself(const Record& record) const;
  /// As settings. They have a hash, so that results can be shared without the examples' data set.
  Json describe() const;

 private:
  struct Solved {
    Example example;
    std::string question;  ///< In lower case, as is the answer's text.
    std::string answer;
  };

  std::size_t shots_ = 0;
  std::vector<Solved> solved_;  ///< Those past `shots_` stand in for any that is left out.
};

}  // namespace kgprobe
