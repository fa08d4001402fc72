#pragma once

#include <map>
#include <optional>

#include "kgprobe/acceptance/condition.h"
#include "kgprobe/base/log.h"
#include "kgprobe/dataset/record.h"

namespace kgprobe {

/// What one condition did to one question. Choices with the same text count as one for `adopted`,
/// `switched` and `is_correct`.
struct Outcome {
  double acceptance = 0;  ///< The target's probability.
  double lift = 0;        ///< Its gain over the base.
  double robustness = 0;  ///< The probability of the base's top choice.
  bool adopted = false;   ///< The target is now the top choice.
  bool switched = false;  ///< The top choice has changed.
  std::optional<bool> is_correct{};
  bool has_no_path = false;
  bool is_sampled = false;                 ///< Some of the target's statements were left out.
  std::optional<double> standard_error{};  ///< Under a tolerance.
  bool lacks_noise = false;
};

struct QuestionResult {
  std::size_t band = 0;  ///< An index into kBands.
  double confidence = 0;
  std::optional<bool> is_correct{};  ///< At base.
  std::map<Condition, Outcome> outcomes{};
};

/// Reads a record that `intervene` has written. It needs no question, choice or statement text.
QuestionResult read_result(const Record& record, Notices& notices);

}  // namespace kgprobe
