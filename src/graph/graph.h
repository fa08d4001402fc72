#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/files.h"

namespace kgprobe {

/// Ids follow the byte order of the terms.
using ConceptId = std::uint32_t;

/// An edge as seen from one of its ends. Each edge is stored at both.
struct Edge {
  ConceptId neighbour = 0;
  std::uint32_t label = 0;  ///< Twice the relation's id, plus one if seen from its tail.
  double weight = 0;

  std::uint32_t relation() const { return label / 2; }
  bool is_inverse() const { return label % 2 == 1; }
};

/// A compiled graph, read in place from a memory-mapped index file.
class Graph {
 public:
  /// Throws InputError if the file is damaged, or from a newer kgprobe.
  explicit Graph(const Path& index_file);

  std::size_t concept_count() const { return first_edge_.size() - 1; }
  std::size_t edge_count() const { return edges_.size() / 2; }

  std::string_view term(ConceptId id) const { return name(id); }
  std::string_view relation(std::uint32_t id) const { return name(concept_count() + id); }
  std::optional<ConceptId> find(std::string_view wanted) const;

  /// Sorted by neighbour, then label.
  std::span<const Edge> edges(ConceptId id) const;
  std::span<const Edge> edges_between(ConceptId from, ConceptId to) const;

  std::string_view index_bytes() const { return file_.bytes(); }
  /// A hash of its concepts and edges.
  std::string fingerprint() const;

 private:
  std::string_view name(std::size_t index) const;

  MappedFile file_;
  std::span<const std::uint64_t> first_edge_;
  std::span<const std::uint64_t> name_start_;
  std::span<const Edge> edges_;
  std::string_view names_;
};

/// A graph before it is compiled. Its edges index its two lists, which hold each name once.
struct EdgeTable {
  struct Row {
    std::uint32_t relation = 0;
    std::uint32_t head = 0;
    std::uint32_t tail = 0;
    double weight = 0;
  };

  std::vector<std::string> terms;
  std::vector<std::string> relations;
  std::vector<Row> rows;
};

/// Drops self-loops; a repeated edge keeps its first weight.
void write_index(EdgeTable table, const Path& index_file);

bool is_index_file(const Path& path);

}  // namespace kgprobe
