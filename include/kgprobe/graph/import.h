#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/line_reader.h"
#include "kgprobe/graph/graph.h"

namespace kgprobe {

enum class GraphPreset {
  kAuto,        ///< kConceptNet if all the relations are ConceptNet's, else kNone.
  kConceptNet,  ///< kQaGnn, less the short concepts and stop words, as in the acceptance study.
  kQaGnn,       ///< ConceptNet merged and pruned as in QA-GNN.
  kNone,        ///< Relations and terms stay as they are written.
};

/// What a file of edges cannot say for itself.
struct GraphLayout {
  std::vector<std::string> columns{};
  std::vector<std::string> name_files{};
  std::string encoding = kDefaultEncoding;
};

/// Reads a dump or an edge list. Throws InputError if no edge is left.
EdgeTable import_edges(const Path& graph_file, GraphPreset preset);

/// Opens an index, or compiles a dump or an edge list into one. With a cache folder that happens
/// once for each content and preset, even if several processes ask at the same time.
Graph open_graph(const Path& graph_file, GraphPreset preset,
                 const std::optional<Path>& cache_folder, const GraphLayout& layout = {});

}  // namespace kgprobe
