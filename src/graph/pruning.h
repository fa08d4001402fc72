#pragma once

#include "graph/import.h"

namespace kgprobe {

/// Merges and prunes by `preset`, which is kConceptNet or kQaGnn.
void prune_conceptnet(EdgeTable& table, GraphPreset preset);

}  // namespace kgprobe
