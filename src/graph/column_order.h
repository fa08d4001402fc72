#pragma once

#include <cstddef>
#include <optional>

#include "graph/triples.h"

// What the rows of an edge list without a header show. The whole file is judged, since files are
// often sorted.
namespace kgprobe {

/// Which of the three cells is the relation, if that is plain. They come in the file's order.
std::optional<std::size_t> find_relation_column(const Triples& triples);

/// Moves that cell to the relation's place. Of the other two, the first is the head.
void put_relation_first(Triples& triples, std::size_t column);

/// Whether the first row may be a header of unknown words: its relation is no other row's, and does
/// not read like one. Where the user gave the order, that must also be rare in the file.
bool may_start_with_header(const Triples& triples, bool is_order_given);

}  // namespace kgprobe
