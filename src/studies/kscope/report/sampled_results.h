#pragma once

#include "analysis/unit_register.h"
#include "engine/settings.h"
#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {

/// Whether KScope's stages have been at the record.
bool is_sampled(const Record& record);

/// Gathers the records of `status` into units. It needs no text.
class SampledResults {
 public:
  explicit SampledResults(ReportOptions options) : options_(std::move(options)) {}

  /// Returns the record's unit.
  std::size_t add(const Record& record);
  /// Call it once.
  std::vector<SampledUnit> take_units();

 private:
  ReportOptions options_;
  UnitRegister register_;
  std::vector<SampledUnit> units_;
  std::map<std::size_t, PrecisionError> errors_;  ///< By setup.
};

}  // namespace kgprobe
