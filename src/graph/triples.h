#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "graph/name_ids.h"

namespace kgprobe {

/// Of a concept, a relation or an id. docs/graphs.md states it.
constexpr std::size_t kMaxNameBytes = std::size_t{1} << 20U;

/// A file's rows, with one list of names for all three cells, since it may take the whole file to
/// tell which cell is the relation.
struct Triples {
  std::vector<std::string> names;
  std::vector<EdgeTable::Row> rows;
};

class TripleCollector {
 public:
  void add(std::string_view relation, std::string_view head, std::string_view tail, double weight);
  Triples finish() &&;

 private:
  void number_waiting_names();

  NameIds names_;
  std::vector<EdgeTable::Row> rows_;
  std::vector<std::string> waiting_;  // Three for each of the last rows, and then spare ones.
  std::size_t waiting_count_ = 0;
};

EdgeTable to_edge_table(Triples triples);

/// After names were changed in place: makes equal ones one, and drops the empty ones, which no row
/// may use.
void merge_equal_names(EdgeTable& table);

}  // namespace kgprobe
