#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/line_reader.h"
#include "graph/graph.h"

// One reader for each kind of graph file.
namespace kgprobe {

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

}  // namespace kgprobe
