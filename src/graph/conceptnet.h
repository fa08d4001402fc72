#pragma once

#include <string_view>

#include "graph/import.h"

// QA-GNN's rules for merging and pruning ConceptNet, and the acceptance study's further pruning.
namespace kgprobe::conceptnet {

/// Whether it is one of ConceptNet's own relations, in any case, kept or not. Those that it took
/// from DBpedia are common nouns, and do not count.
bool is_relation(std::string_view name);

/// Whether they are all ConceptNet's, and a preset would change one.
bool has_unmerged_relations(const EdgeTable& table);

/// Merges and prunes by `preset`, which is kConceptNet or kQaGnn.
void prune(EdgeTable& table, GraphPreset preset);

}  // namespace kgprobe::conceptnet
