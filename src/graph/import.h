#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/line_reader.h"
#include "graph/graph.h"

namespace kgprobe {

enum class GraphPreset {
  kAuto,        ///< kConceptNet for ConceptNet's own dump, else kNone.
  kConceptNet,  ///< kQaGnn, less the short concepts and stop words, as in the acceptance study.
  kQaGnn,       ///< ConceptNet merged and pruned as in QA-GNN.
  kNone,        ///< Relations and terms stay as they are written.
};

/// What a file of edges cannot say for itself.
struct GraphLayout {
  /// Roles in order, as in {"head", "-", "relation", "tail"}, or by a header's names: "head=drug".
  std::vector<std::string> columns{};
  std::vector<std::string> name_files{};  ///< Of ids and their names, for concepts and relations.
  std::string encoding = kDefaultEncoding;
};

/// Reads an edge list, N-Triples or ConceptNet's dump. Throws InputError if no edge is left.
EdgeTable import_edges(const Path& graph_file, GraphPreset preset, const GraphLayout& layout = {});

/// Opens an index, or compiles a file of edges into one. With a cache folder that can be written,
/// that happens once for each content, preset and layout, even if several processes ask together.
Graph open_graph(const Path& graph_file, GraphPreset preset,
                 const std::optional<Path>& cache_folder, const GraphLayout& layout = {});

}  // namespace kgprobe
