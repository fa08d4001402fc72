#pragma once

#include "kgprobe/kscope/sample.h"

namespace kgprobe {

struct SamplingPrompt {
  std::string context;
  std::string text;
};

/// The distinct prompts that `sample` would send for the record.
std::vector<SamplingPrompt> sampling_prompts(const Record& record, const SampleOptions& options);

}  // namespace kgprobe
