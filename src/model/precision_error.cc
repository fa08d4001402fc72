#include "model/precision_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "stats/summary.h"

namespace kgprobe {

void PrecisionError::add_prompt(std::span<const double> probs,
                                std::span<const double> exact_probs) {
  double error = 0;
  for (std::size_t i = 0; i < probs.size(); ++i) {
    error = std::max(error, std::abs(probs[i] - exact_probs[i]));
  }
  ++prompts;
  sum += error;
  largest = std::max(largest, error);
  top_changed += argmax(probs) == argmax(exact_probs) ? 0 : 1;
}

void PrecisionError::add_check(const Record& record, const Field<PrecisionError>& field) {
  if (!record.has(field)) return;
  const PrecisionError check = record.get(field);
  if (!check.skipped.empty()) skipped = check.skipped;
  prompts += check.prompts;
  sum += check.sum;
  largest = std::max(largest, check.largest);
  top_changed += check.top_changed;
}

PrecisionError PrecisionError::from_json(const Json& json) {
  if (const Json& reason = member(json, "skipped"); reason.is_string())
    return {.skipped = printable(reason.get<std::string>())};
  const auto number = [&](const char* key) { return decode_part<double>(member(json, key), key); };
  const auto count = [&](const char* key) {
    return decode_part<std::size_t>(member(json, key), key);
  };
  return {count("prompts"), number("mean_error") * number("prompts"), number("largest_error"),
          count("top_changed")};
}

Json PrecisionError::to_json() const {
  if (prompts == 0) return {{"skipped", skipped}};
  return {{"prompts", prompts},
          {"mean_error", mean()},
          {"largest_error", largest},
          {"top_changed", top_changed}};
}

std::string PrecisionError::describe(const std::string& dtype) const {
  if (prompts == 0) {
    return fmt::format("The error of {} is not known: {}.", dtype,
                       skipped.empty() ? "the last record, which holds it, is not here" : skipped);
  }
  return fmt::format(
      "On {} rescored in float32, {} moved a probability by {:.2f} points on average and {:.2f} at "
      "most, and changed {}.",
      counted(prompts, "prompt"), dtype, 100 * mean(), 100 * largest,
      counted(top_changed, "top choice"));
}

}  // namespace kgprobe
