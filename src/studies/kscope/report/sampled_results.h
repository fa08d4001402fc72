#pragma once

#include "analysis/unit_register.h"
#include "engine/settings.h"
#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {

/// Whether KScope's stages have been at the record.
bool is_sampled(const Record& record);

/// Gathers the records of `status` into units. It needs no text.
class SampledResults : public ResultsOf<SampledUnit> {
 public:
  explicit SampledResults(const ReportOptions& options)
      : ResultsOf(options.partial, options.resamples, options.labels) {}

  struct Added {
    std::size_t unit = 0;
    ByName<ContextStatus> statuses;
    ByName<ContextSamples> samples;
  };
  Added add(const Record& record);
};

}  // namespace kgprobe
