#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dataset/record_stream.h"

namespace kgprobe {

struct VaryOptions {
  std::uint64_t rotations = 0;  ///< By one place, two, and so on, short of a full turn.
  /// Names of those in data/wordings, "all", YAML files of the same form, or "paraphrases".
  std::vector<std::string> wordings{};
  std::optional<std::size_t> limit{};  ///< Only each data set's first questions get variants.

  bool has_variants() const { return rotations > 0 || !wordings.empty(); }
};

/// The question, and then its other `paraphrases` without repeats.
std::vector<std::string> read_wordings(const Record& record);
/// For each place, the choice that stands there once the first `places` have moved to the end.
std::vector<std::size_t> rotated_order(std::size_t choices, std::size_t places);

bool is_built_in_wording(std::string_view name);

/// The `vary` stage: passes on all the questions, then their variants, and numbers them anew. A
/// variant has `variant`, `choice_order` and, if it is a wording, `templates`.
RecordStream vary(RecordStream input, const VaryOptions& options);

}  // namespace kgprobe
