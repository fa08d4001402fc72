#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dataset/record_stream.h"

namespace kgprobe {

struct VaryOptions {
  std::uint64_t rotations = 0;  ///< By one place, two, and so on, short of a full turn.
  /// Names of those in data/wordings, "all", or YAML files of the same form.
  std::vector<std::string> wordings{};
  std::optional<std::size_t> limit{};  ///< Only each data set's first questions get variants.

  bool has_variants() const { return rotations > 0 || !wordings.empty(); }
};

bool is_built_in_wording(std::string_view name);

/// The `vary` stage: passes on all the questions, then their variants, and numbers them anew. A
/// variant has `variant`, `choice_order` and, if it is a wording, `templates`.
RecordStream vary(RecordStream input, const VaryOptions& options);

}  // namespace kgprobe
