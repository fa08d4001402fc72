#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/line_reader.h"
#include "graph/import.h"

// One reader for each kind of graph file, and the naming of the ids that they read.
namespace kgprobe {

enum class GraphFileKind { kTable, kNTriples, kAssertions };

/// Judges by the first bytes, and reads none. Refuses the formats that are not read, by name.
GraphFileKind kind_of_graph_file(LineReader& lines);

constexpr std::string_view kConvertToNTriples =
    "convert it to N-Triples, as with `riot --output=nt FILE` or `rapper -g -o ntriples FILE`";

/// `columns` is the setting `graph_columns`.
EdgeTable read_edge_list(LineReader& lines, const std::vector<std::string>& columns);

/// The English rows of ConceptNet's dump.
EdgeTable read_assertions(LineReader& lines);

/// The term in a URI such as /c/en/bank/n, or nothing unless it is an English concept's.
std::optional<std::string_view> english_term(std::string_view uri);

struct RdfLabel {
  std::string text;
  std::size_t rank = 0;  ///< The lowest wins.
};
/// By IRI, with its angle brackets, or by blank node.
using RdfLabels = std::unordered_map<std::string, RdfLabel>;

/// IRIs keep their angle brackets, and literals become their text. The triples that only name their
/// subject go to `labels`.
EdgeTable read_ntriples(LineReader& lines, RdfLabels& labels);

/// Names the table's ids: by the layout's files, else by the graph's own labels, else, for an IRI,
/// by its last part. Other ids stay as they are, and ids with one name become one.
void give_names(EdgeTable& table, const RdfLabels& labels, const GraphLayout& layout,
                const Path& graph_file);

}  // namespace kgprobe
