#pragma once

#include <span>
#include <string>

#include "dataset/record.h"

namespace kgprobe {

/// How far scores in a lower precision are from float32's. A prompt's error is the largest change
/// in a choice's probability.
struct PrecisionError {
  std::size_t prompts = 0;
  double sum = 0;
  double largest = 0;
  std::size_t top_changed = 0;
  std::string skipped{};  ///< Why a check was not made, if one was not.

  void add_prompt(std::span<const double> probs, std::span<const double> exact_probs);
  /// Pools the check that a stage left in that field of its last record, if this is that one.
  void add_check(const Record& record, const Field<PrecisionError>& field);

  double mean() const { return sum / static_cast<double>(prompts); }
  Json to_json() const;
  static PrecisionError from_json(const Json& json);
  /// A sentence about a run in that precision.
  std::string describe(const std::string& dtype) const;
};

/// Whether a record's `model.dtype` is one that gets checked.
inline bool is_lower_precision(std::string_view dtype) {
  return dtype == "bfloat16" || dtype == "int8";
}

}  // namespace kgprobe
