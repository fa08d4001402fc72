#pragma once

#include "base/line_reader.h"

namespace kgprobe {

enum class GraphFileKind { kTable, kNTriples, kAssertions };

/// Judges by the first bytes, and reads none. Refuses the formats that are not read, by name.
GraphFileKind kind_of_graph_file(LineReader& lines);

constexpr std::string_view kConvertToNTriples =
    "convert it to N-Triples, as with `riot --output=nt FILE` or `rapper -g -o ntriples FILE`";

}  // namespace kgprobe
