#pragma once

#include "engine/study.h"
#include "studies/kscope/settings.h"

namespace kgprobe {

std::vector<Stage> kscope_stages();

/// With the contexts that come from other files.
RecordStream with_borrowed_contexts(RecordStream records, const Settings& settings);
/// For the run's first form, if it has both.
SampleOptions sample_options(const Run& run);
/// A writer or a judge.
std::unique_ptr<Responder> open_helper(const ModelSpec& spec, const Run& run);

}  // namespace kgprobe
