#include "model/precision_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "stats/distribution.h"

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

void PrecisionError::add_check(const Record& record, std::string_view field) {
  if (!record.has(field)) return;
  const Json& check = record.require(field);
  if (const Json& reason = member(check, "skipped"); reason.is_string()) {
    skipped = printable(reason.get<std::string>());
    return;
  }
  const auto count = as_count(member(check, "prompts"));
  const auto changed = as_count(member(check, "top_changed"));
  if (!count || !changed || !member(check, "mean_error").is_number() ||
      !member(check, "largest_error").is_number()) {
    record.reject_field(field, "as kgprobe wrote it, or absent");
  }
  prompts += *count;
  sum += check.at("mean_error").get<double>() * static_cast<double>(*count);
  largest = std::max(largest, check.at("largest_error").get<double>());
  top_changed += *changed;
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
