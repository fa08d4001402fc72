#pragma once

#include <optional>
#include <string>

#include "dataset/reader.h"
#include "kgprobe/model/request_encoder.h"

namespace kgprobe {

/// All that shapes a prompt besides its question. What is unset takes its default.
struct PromptOptions {
  FormatOptions format{};
  std::optional<std::string> target{};  ///< A choice's "text", or its "letter".
  std::optional<std::string> reduce{};  ///< The "sum" over a target's tokens, or their "mean".
  std::optional<std::string> base_template{};
  std::optional<std::string> knowledge_template{};
  std::string examples{};              ///< A file of questions with answers, to show first.
  std::optional<std::size_t> shots{};  ///< How many of those; by default all.
  RowLayout examples_layout{};
};

/// Puts the record's own `templates`, if it has any, in place of both of the options'.
PromptOptions with_own_templates(PromptOptions options, const Record& record);

struct Templates {
  std::string base;
  std::string knowledge;
};
/// The options' own, or else the study's `usual` ones. With another base template, the knowledge
/// template is by default the study's `lead` and then that.
Templates chosen_templates(const PromptOptions& options, const Templates& usual,
                           const std::string& lead);

/// What {context} stands for.
std::string shown_context(const Record& record);

}  // namespace kgprobe
