#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dataset/record.h"

// The texts that come with a question.
namespace kgprobe {

/// The name of the condition without any.
constexpr const char* kNoContext = "none";

struct Context {
  std::string name;
  std::string text{};
  std::vector<std::string> sources{};
  std::string unusable{};  ///< Why it has no text to use, if so.

  /// As an entry of `contexts`.
  Json to_json() const {
    if (!unusable.empty()) return {{"failed", unusable}};
    return {{"text", text}, {"sources", sources}};
  }
};

/// From `contexts`; a lone `context` counts as "gold".
std::vector<Context> read_contexts(const Record& record);

/// "Jane Austen: She wrote Emma.", unless the text itself names its title.
std::string with_title(const Json& title, const std::string& text);

/// Of a string, or of an object under one of the usual keys; without its title.
std::optional<std::string> passage_text(const Json& passage);
/// Empty if it has none.
std::string passage_id(const Json& passage);

}  // namespace kgprobe
