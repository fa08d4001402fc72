#include <algorithm>
#include <numeric>
#include <utility>

#include "base/huge_pages.h"
#include "base/output_file.h"
#include "graph/graph.h"
#include "graph/index_format.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

// So many neighbouring concepts' edges fit in the processor's cache. Sorting them a group at a time
// keeps the time for an edge the same in a graph of any size.
constexpr std::size_t kGroupConcepts = 4096;

// Orders names as their first bytes do, which spares nearly all comparisons a look at the text.
std::uint64_t leading_bytes(std::string_view name) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < sizeof number; ++i)
    number = (number << 8U) | (i < name.size() ? static_cast<unsigned char>(name[i]) : 0U);
  return number;
}

// Sorts the names and returns each one's new position, so that an index, and with it the noise,
// does not depend on the order of the file's rows.
std::vector<std::uint32_t> sort_names(std::vector<std::string>& names) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order;
  order.reserve(names.size());
  for (const std::string& name : names) order.emplace_back(leading_bytes(name), order.size());
  std::ranges::sort(order, [&](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first
                                     : names[left.second] < names[right.second];
  });
  auto position = fill_huge_pages<std::uint32_t>(names.size());
  std::vector<std::string> sorted;
  sorted.reserve(names.size());
  for (const auto& [leading, old] : order) {
    position[old] = sorted.size();
    sorted.push_back(std::move(names[old]));
  }
  names = std::move(sorted);
  return position;
}

void normalise(EdgeTable& table) {
  const auto term_id = sort_names(table.terms);
  const auto relation_id = sort_names(table.relations);
  std::erase_if(table.rows, [](const auto& row) { return row.head == row.tail; });
  for (EdgeTable::Row& row : table.rows) {
    row.relation = relation_id[row.relation];
    row.head = term_id[row.head];
    row.tail = term_id[row.tail];
  }
}

// Each row as seen from both its ends. Within a group of concepts, they keep the rows' order.
struct GroupedEdges {
  std::vector<std::uint64_t> group_start;
  std::vector<Edge> edges;
  std::vector<std::uint16_t> owners;  // Each edge's concept, counted from its group's first.
};

GroupedEdges group_edges(const std::vector<EdgeTable::Row>& rows, std::size_t concepts) {
  GroupedEdges grouped{.group_start = std::vector<std::uint64_t>((concepts / kGroupConcepts) + 2),
                       .edges = fill_huge_pages<Edge>(2 * rows.size()),
                       .owners = fill_huge_pages<std::uint16_t>(2 * rows.size())};
  std::vector<std::uint64_t>& start = grouped.group_start;
  for (const auto& row : rows) {
    ++start[(row.head / kGroupConcepts) + 1];
    ++start[(row.tail / kGroupConcepts) + 1];
  }
  std::partial_sum(start.begin(), start.end(), start.begin());

  std::vector<std::uint64_t> next_free = start;
  const auto place = [&](ConceptId owner, const Edge& edge) {
    const std::uint64_t at = next_free[owner / kGroupConcepts]++;
    grouped.edges[at] = edge;
    grouped.owners[at] = owner % kGroupConcepts;
  };
  for (const auto& [relation, head, tail, weight] : rows) {
    place(head, {.neighbour = tail, .label = 2 * relation, .weight = weight});
    place(tail, {.neighbour = head, .label = (2 * relation) + 1, .weight = weight});
  }
  return grouped;
}

// Sorts the edges by concept, neighbour and label, drops repeats, and returns each concept's first.
std::vector<std::uint64_t> sort_edges(GroupedEdges& grouped, std::size_t concepts) {
  const auto identity = [](const Edge& edge) { return std::pair(edge.neighbour, edge.label); };
  std::vector<std::uint64_t> first_edge = {0};
  first_edge.reserve(concepts + 1);
  std::vector<std::vector<Edge>> lists(kGroupConcepts);
  for (std::size_t first = 0; first < concepts; first += kGroupConcepts) {
    const std::size_t group = first / kGroupConcepts;
    for (std::size_t i = grouped.group_start[group]; i < grouped.group_start[group + 1]; ++i)
      lists[grouped.owners[i]].push_back(grouped.edges[i]);
    for (auto& list : std::span(lists).first(std::min(kGroupConcepts, concepts - first))) {
      std::ranges::stable_sort(list, {}, identity);
      Edge* const begin = grouped.edges.data();
      first_edge.push_back(
          std::ranges::unique_copy(list, begin + first_edge.back(), {}, identity).out - begin);
      list.clear();
    }
  }
  grouped.edges.resize(first_edge.back());
  return first_edge;
}

template <typename T>
std::string_view bytes_of(const T* items, std::size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

}  // namespace

void write_index(EdgeTable table, const Path& index_file) {
  normalise(table);
  GroupedEdges grouped = group_edges(std::exchange(table.rows, {}), table.terms.size());
  const std::vector<std::uint64_t> first_edge = sort_edges(grouped, table.terms.size());

  std::string names;
  std::vector<std::uint64_t> name_start = {0};
  for (const auto* list : {&table.terms, &table.relations}) {
    for (const std::string& name : *list) name_start.push_back(names.append(name).size());
  }

  const std::array<std::string_view, 4> body = {
      bytes_of(first_edge.data(), first_edge.size()),
      bytes_of(name_start.data(), name_start.size()),
      bytes_of(grouped.edges.data(), grouped.edges.size()), names};
  IndexHeader header{.checksum = hash64_joined(body),
                     .concepts = table.terms.size(),
                     .relations = table.relations.size(),
                     .edges = grouped.edges.size()};
  std::ranges::copy(kIndexMagic, header.magic.begin());
  OutputFile file(index_file);
  file.write(bytes_of(&header, 1));
  for (const std::string_view part : body) file.write(part);
  file.commit();
}

}  // namespace kgprobe
