#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "graph/columns.h"
#include "graph/conceptnet.h"

namespace kgprobe {
namespace {

using ByColumn = std::array<std::size_t, 3>;

constexpr std::array kCellsOfRow = {&EdgeTable::Row::relation, &EdgeTable::Row::head,
                                    &EdgeTable::Row::tail};
// "Plainly few" is at most a third as many.
constexpr std::size_t kPlainFactor = 3;

// As "AtLocation", "treats", "has_part" and "born in" do.
bool reads_as_relation(std::string_view name) {
  constexpr auto kVerbs = std::to_array<std::string_view>(
      {"is",        "are",      "was",      "has",      "have",     "treats",   "inhibits",
       "activates", "prevents", "contains", "includes", "produces", "requires", "affects",
       "regulates", "binds",    "owns",     "eats",     "likes",    "knows",    "wrote"});
  constexpr auto kPrepositions = std::to_array<std::string_view>(
      {"of", "in", "by", "to", "at", "for", "with", "on", "from", "as"});
  if (conceptnet::is_relation(name)) return true;
  std::string spaced;
  char previous = 0;
  for (const char letter : name) {
    if (previous >= 'a' && previous <= 'z' && letter >= 'A' && letter <= 'Z') spaced += ' ';
    spaced += letter == '_' ? ' ' : letter;
    previous = letter;
  }
  spaced = ascii_lower(trim(spaced));
  const std::string_view words = spaced;
  return std::ranges::count(kVerbs, words.substr(0, words.find(' '))) > 0 ||
         (contains(words, " ") &&
          std::ranges::count(kPrepositions, words.substr(words.rfind(' ') + 1)) > 0);
}

struct ColumnCounts {
  ByColumn distinct{};
  ByColumn shared_by_others{};  // The values that both the other columns hold.
  // These are of rows spread evenly over the file.
  std::vector<std::array<std::string_view, 3>> sample;
  ByColumn worded{};  // Cells that read as a relation.
  ByColumn numbers{};
};

ColumnCounts count_columns(const Triples& triples) {
  constexpr std::size_t kSampledRows = 2000;
  ColumnCounts counts;
  std::vector<std::uint8_t> seen_in(triples.names.size());
  for (const EdgeTable::Row& row : triples.rows) {
    for (unsigned column = 0; column < 3; ++column)
      seen_in[row.*kCellsOfRow[column]] |= 1U << column;
  }
  for (const unsigned columns : seen_in) {
    for (unsigned column = 0; column < 3; ++column) {
      counts.distinct[column] += (columns >> column) & 1U;
      counts.shared_by_others[column] += (columns | (1U << column)) == 7 ? 1 : 0;
    }
  }
  counts.sample.resize(std::min(kSampledRows, triples.rows.size()));
  for (std::size_t i = 0; i < counts.sample.size(); ++i) {
    const EdgeTable::Row& row = triples.rows[i * triples.rows.size() / counts.sample.size()];
    for (std::size_t column = 0; column < 3; ++column) {
      const std::string& cell = triples.names[row.*kCellsOfRow[column]];
      counts.sample[i][column] = cell;
      counts.worded[column] += reads_as_relation(cell) ? 1 : 0;
      counts.numbers[column] += parse_number(replace_all(cell, ",", ".")) ? 1 : 0;
    }
  }
  return counts;
}

// The values of the two other columns, the lesser first.
std::pair<std::size_t, std::size_t> of_others(const ByColumn& values, std::size_t column) {
  return std::minmax({values[(column + 1) % 3], values[(column + 2) % 3]});
}

bool is_worded_as_relations(const ColumnCounts& counts, std::size_t column) {
  return 2 * counts.worded[column] >= counts.sample.size() &&
         counts.worded[column] > 2 * of_others(counts.worded, column).second;
}

// A concept is the head of one edge and the tail of another; a relation is neither. This holds even
// where a graph has more relations than concepts.
bool stands_apart(const ColumnCounts& counts, std::size_t column) {
  const std::size_t shared = counts.shared_by_others[column];
  const auto [fewer, more] = of_others(counts.distinct, column);
  if (shared <= kPlainFactor * of_others(counts.shared_by_others, column).second) return false;
  return counts.distinct[column] < fewer || (shared > 1 && 2 * shared >= more);
}

// As Freebase's "/m/" does, which its relations lack.
bool lacks_the_ids_prefix(const ColumnCounts& counts, std::size_t column) {
  std::string_view prefix = counts.sample.front()[(column + 1) % 3];
  for (const auto& row : counts.sample) {
    for (const std::string_view end : {row[(column + 1) % 3], row[(column + 2) % 3]})
      prefix = {prefix.begin(), std::ranges::mismatch(prefix, end).in1};
  }
  prefix = prefix.substr(0, prefix.find_last_of("/:") + 1);
  return prefix.size() > 1 && counts.distinct[column] <= of_others(counts.distinct, column).first &&
         std::ranges::none_of(counts.sample,
                              [&](auto row) { return row[column].starts_with(prefix); });
}

bool has_plainly_few(const ColumnCounts& counts, std::size_t column) {
  const ByColumn& distinct = counts.distinct;
  if (kPlainFactor * distinct[column] > of_others(distinct, column).first) return false;
  // A few subjects with many facts each, or a few values of many attributes, look the same.
  const std::size_t worded_elsewhere = of_others(counts.worded, column).second;
  if (worded_elsewhere > counts.worded[column] && 4 * worded_elsewhere >= counts.sample.size())
    return false;
  constexpr std::size_t kDecisiveFactor = 20;
  return column == 1 || kPlainFactor * distinct[1] > distinct[2 - column] ||
         distinct[1] >= kDecisiveFactor * distinct[column];
}

}  // namespace

std::optional<std::size_t> find_relation_column(const Triples& triples) {
  const ColumnCounts counts = count_columns(triples);
  const auto columns_where = [&](auto... tests) {
    std::vector<std::size_t> found;
    for (std::size_t column = 0; column < 3; ++column) {
      if ((tests(counts, column) || ...)) found.push_back(column);
    }
    return found;
  };
  auto found = columns_where(is_worded_as_relations, stands_apart, lacks_the_ids_prefix);
  if (found.empty()) found = columns_where(has_plainly_few);
  if (found.size() != 1) return std::nullopt;
  // Numbers beside names are more likely weights.
  const std::size_t rows = counts.sample.size();
  if (2 * counts.numbers[found[0]] > rows && 2 * of_others(counts.numbers, found[0]).first < rows)
    return std::nullopt;
  return found[0];
}

void put_relation_first(Triples& triples, std::size_t column) {
  if (column == 0) return;
  for (EdgeTable::Row& row : triples.rows) {
    if (column == 2) std::swap(row.head, row.tail);
    std::swap(row.relation, row.head);
  }
}

bool may_start_with_header(const Triples& triples, bool is_order_given) {
  const EdgeTable::Row& first = triples.rows.front();
  // `cat` repeats a header.
  const auto is_other = [&](const EdgeTable::Row& row) {
    return row.relation != first.relation || row.head != first.head || row.tail != first.tail;
  };
  const auto shares_relation = [&](const auto& row) {
    return row.relation == first.relation && is_other(row);
  };
  const std::size_t others = std::ranges::count_if(triples.rows, is_other);
  if (others == 0 || std::ranges::any_of(triples.rows, shares_relation)) return false;

  const std::string& relation = triples.names[first.relation];
  if (relation.size() > 1 && is_known_column(relation)) return true;
  if (reads_as_relation(relation) || relation.find_first_of("/:") != std::string::npos)
    return false;

  std::vector<std::uint32_t> uses(triples.names.size());
  for (const EdgeTable::Row& row : triples.rows) {
    for (const auto cell : kCellsOfRow) uses[row.*cell] += is_other(row) ? 1 : 0;
  }
  if (uses[first.head] > 0 && uses[first.tail] > 0) return false;
  if (!is_order_given) return true;
  constexpr std::size_t kRareIsOneIn = 20;
  const std::size_t alone =
      std::ranges::count_if(triples.rows, [&](const auto& row) { return uses[row.relation] == 1; });
  return kRareIsOneIn * alone < others;
}

}  // namespace kgprobe
