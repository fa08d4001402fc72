#pragma once

#include "kgprobe/report/results.h"
#include "report/kscope/sampled_unit.h"

namespace kgprobe {

/// Whether KScope's stages have been at the record.
bool is_sampled(const Record& record);

/// Gathers the records of `status` into units. It needs no text.
class SampledResults {
 public:
  explicit SampledResults(const ResultOptions& options) : options_(options) {}

  /// Returns the record's unit.
  std::size_t add(const Record& record);
  /// Call it once.
  std::vector<SampledUnit> take_units();

 private:
  ResultOptions options_;
  UnitRegister register_;
  std::vector<SampledUnit> units_;
};

}  // namespace kgprobe
