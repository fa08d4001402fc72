#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>

#include "graph/index_format.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/output_file.h"
#include "kgprobe/graph/graph.h"

namespace kgprobe {
namespace {

// Sorts the names and returns each one's new position, so that an index, and with it the noise,
// does not depend on the order of the file's rows.
std::vector<std::uint32_t> sort_names(std::vector<std::string>& names) {
  std::vector<std::uint32_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](auto left, auto right) { return names[left] < names[right]; });
  std::vector<std::uint32_t> position(names.size());
  std::vector<std::string> sorted;
  sorted.reserve(names.size());
  for (const std::uint32_t old : order) {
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
  const auto identity = [](const auto& row) { return std::tie(row.head, row.tail, row.relation); };
  std::ranges::stable_sort(table.rows, {}, identity);
  table.rows.erase(std::ranges::unique(table.rows, {}, identity).begin(), table.rows.end());
}

template <typename T>
void append(std::string& bytes, const std::vector<T>& items) {
  bytes.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

}  // namespace

void write_index(EdgeTable table, const Path& index_file) {
  normalise(table);

  std::vector<std::uint64_t> first_edge(table.terms.size() + 1);
  for (const auto& row : table.rows) {
    ++first_edge[row.head + 1];
    ++first_edge[row.tail + 1];
  }
  std::partial_sum(first_edge.begin(), first_edge.end(), first_edge.begin());

  std::vector<Edge> edges(first_edge.back());
  std::vector<std::uint64_t> next_free = first_edge;
  for (const auto& [relation, head, tail, weight] : std::exchange(table.rows, {})) {
    edges[next_free[head]++] = {.neighbour = tail, .label = 2 * relation, .weight = weight};
    edges[next_free[tail]++] = {.neighbour = head, .label = (2 * relation) + 1, .weight = weight};
  }
  for (std::size_t id = 0; id < table.terms.size(); ++id) {
    std::ranges::sort(edges.data() + first_edge[id], edges.data() + first_edge[id + 1], {},
                      [](const Edge& edge) { return std::pair(edge.neighbour, edge.label); });
  }

  std::string names;
  std::vector<std::uint64_t> name_start = {0};
  for (const auto* list : {&table.terms, &table.relations}) {
    for (const std::string& name : *list) name_start.push_back(names.append(name).size());
  }

  std::string body;
  body.reserve(std::span(first_edge).size_bytes() + std::span(name_start).size_bytes() +
               std::span(edges).size_bytes() + names.size());
  append(body, first_edge);
  append(body, name_start);
  append(body, edges);
  body += names;

  IndexHeader header{.checksum = hash64(body),
                     .concepts = table.terms.size(),
                     .relations = table.relations.size(),
                     .edges = edges.size()};
  std::ranges::copy(kIndexMagic, header.magic.begin());
  OutputFile file(index_file);
  file.write({reinterpret_cast<const char*>(&header), sizeof header});
  file.write(body);
  file.commit();
}

}  // namespace kgprobe
