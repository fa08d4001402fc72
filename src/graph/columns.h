#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/delimited.h"
#include "graph/triples.h"

// Which column of an edge list is which, by its header, the setting `graph_columns` or its rows.
namespace kgprobe {

enum EdgeRole : std::size_t { kRelationRole, kHeadRole, kTailRole, kWeightRole, kRoleCount };

struct EdgeColumn {
  static constexpr std::size_t kAbsent = SIZE_MAX;

  std::size_t place = kAbsent;
  std::size_t id_place = kAbsent;  ///< Read where a column of names has an empty cell.
  bool holds_kgtk_labels = false;
};

struct EdgeColumns {
  std::array<EdgeColumn, kRoleCount> by_role{};
  std::size_t width = 0;
};

/// In lower case, without the marks that divide or lead its words.
std::string header_word(std::string_view cell);
bool is_known_column(std::string_view cell);

class ColumnRules {
 public:
  /// Throws InputError if `graph_columns` is not well formed.
  explicit ColumnRules(const std::vector<std::string>& setting);

  /// If the setting gives the roles in order.
  const std::optional<EdgeColumns>& in_order() const { return in_order_; }
  bool needs_header() const;

  /// For how many of the relation, the head and the tail the cells have a column's name.
  std::size_t roles_named(const std::vector<std::string>& cells) const;
  /// Refuses a header that has no column for a role, or two.
  EdgeColumns read_header(const std::vector<std::string>& cells, const DelimitedReader& rows) const;

 private:
  std::optional<EdgeColumns> in_order_;
  std::array<std::string, kRoleCount> names_;
};

// What the rows of an edge list without a header show. The whole file is judged, since files are
// often sorted.

/// Which of the three cells is the relation, if that is plain. They come in the file's order.
std::optional<std::size_t> find_relation_column(const Triples& triples);

/// Moves that cell to the relation's place. Of the other two, the first is the head.
void put_relation_first(Triples& triples, std::size_t column);

/// Whether the first row may be a header of unknown words: its relation is no other row's, and does
/// not read like one. Where the user gave the order, that must also be rare in the file.
bool may_start_with_header(const Triples& triples, bool is_order_given);

}  // namespace kgprobe
