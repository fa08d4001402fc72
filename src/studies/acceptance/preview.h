#pragma once

#include "engine/run.h"

namespace kgprobe {

/// Passes the records on, and gives the run's preview what `score` and `intervene` would put to the
/// model. The scores that are cached settle the ranks, and what a tolerance draws.
RecordStream preview_scoring(RecordStream records, const Run& run);

}  // namespace kgprobe
