#pragma once

#include "knowledge/ground.h"

namespace kgprobe {

/// Says what share of the questions' choices have a path in the graph. With `needs_paths`, throws
/// InputError if none has, since every choice would then seem to resist its evidence.
void report_path_coverage(RecordStream questions, const Graph& graph, const GroundOptions& options,
                          bool needs_paths);

}  // namespace kgprobe
