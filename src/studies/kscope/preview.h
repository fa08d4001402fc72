#pragma once

#include "engine/preview.h"
#include "studies/kscope/sample.h"

namespace kgprobe {

/// Passes the records on, and gives the preview what `sample` would put to the model.
RecordStream preview_sampling(RecordStream records, Runtime& runtime, const PromptOptions& prompt,
                              const SampleOptions& options, Preview& preview);

}  // namespace kgprobe
