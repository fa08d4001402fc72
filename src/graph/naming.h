#pragma once

#include "graph/import.h"
#include "graph/readers.h"

namespace kgprobe {

/// Names the table's ids: by the layout's files, else by the graph's own labels, else, for an IRI,
/// by its last part. Other ids stay as they are, and ids with one name become one.
void give_names(EdgeTable& table, const RdfLabels& labels, const GraphLayout& layout,
                const Path& graph_file);

}  // namespace kgprobe
