#pragma once

#include "kgprobe/acceptance/evidence.h"
#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

/// The `extract-paths` stage: adds `evidence` and `evidence_total`. A record with the user's own
/// evidence passes unchanged. The graph must outlive the stream.
RecordStream extract_paths(RecordStream input, const Graph& graph, const StatementStyle& style,
                           const StatementSampling& sampling);

}  // namespace kgprobe
