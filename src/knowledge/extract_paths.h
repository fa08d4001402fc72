#pragma once

#include "dataset/record_stream.h"
#include "knowledge/evidence.h"

namespace kgprobe {

/// The `extract-paths` stage: adds `evidence`, `evidence_total` and `extraction`. The user's own
/// evidence stays as it is. The graph must outlive the stream.
RecordStream extract_paths(RecordStream input, const Graph& graph, const StatementStyle& style,
                           const StatementSampling& sampling);

}  // namespace kgprobe
