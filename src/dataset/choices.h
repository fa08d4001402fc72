#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dataset/record.h"

namespace kgprobe {

struct Choices {
  std::vector<std::string> texts;   ///< Trimmed.
  std::vector<std::string> labels;  ///< The file's own, if it has any.
  /// Those marked as right, where each choice carries its truth.
  std::optional<std::vector<std::size_t>> right;
};

/// Null, or only white space.
bool is_blank(const Json& value);
/// Numbers and truths are often written without quotes. `what` names the value in a message.
std::string scalar_text(const Record& row, const Json& value, std::string_view what);

/// From a list of texts or of objects, parallel lists, texts by label, or truths by text.
Choices read_choices(const Record& row, const Json& given);

/// Its own, or else A, B, …
std::vector<std::string> labels_of(const Choices& choices);

/// Rejects the row for too few, too many or empty choices.
void check_choices(const Record& row, const std::vector<std::string>& texts);

/// The texts without their own "(A)", "A." or "1)", if each starts with its own.
struct UnmarkedChoices {
  std::vector<std::string> texts;
  bool is_sure = false;  ///< "A. thaliana" and "B. subtilis" only look marked.
};
std::optional<UnmarkedChoices> without_marks(const std::vector<std::string>& texts);

}  // namespace kgprobe
