#include "graph/triples.h"

#include <span>
#include <utility>

namespace kgprobe {
namespace {

constexpr std::uint32_t kUnnumbered = UINT32_MAX;
constexpr std::size_t kNamesAtOnce = 384;

// Returns each name's new place.
std::vector<std::uint32_t> merge_equal(std::vector<std::string>& names) {
  std::vector<std::uint32_t> places(names.size(), kUnnumbered);
  NameIds ids;
  std::vector<std::string> batch;
  std::vector<std::size_t> old_places;
  for (std::size_t old = 0; old < names.size(); ++old) {
    if (!names[old].empty()) {
      batch.push_back(std::move(names[old]));
      old_places.push_back(old);
    }
    if (batch.size() < kNamesAtOnce && old + 1 < names.size()) continue;
    const std::vector<std::uint32_t> numbered = ids.ids_of(batch);
    for (std::size_t i = 0; i < numbered.size(); ++i) places[old_places[i]] = numbered[i];
    batch.clear();
    old_places.clear();
  }
  names = std::move(ids).take_names();
  return places;
}

}  // namespace

void TripleCollector::add(std::string_view relation, std::string_view head, std::string_view tail,
                          double weight) {
  waiting_.resize(kNamesAtOnce);
  for (const std::string_view name : {relation, head, tail}) waiting_[waiting_count_++] = name;
  rows_.push_back({.weight = weight});
  if (waiting_count_ == kNamesAtOnce) number_waiting_names();
}

void TripleCollector::number_waiting_names() {
  const auto ids = names_.ids_of(std::span(waiting_).first(std::exchange(waiting_count_, 0)));
  auto id = ids.begin();
  for (EdgeTable::Row& row : std::span(rows_).last(ids.size() / 3)) {
    row.relation = *id++;
    row.head = *id++;
    row.tail = *id++;
  }
}

Triples TripleCollector::finish() && {
  number_waiting_names();
  return {.names = std::move(names_).take_names(), .rows = std::move(rows_)};
}

EdgeTable to_edge_table(Triples triples) {
  EdgeTable table{.terms = {}, .relations = {}, .rows = std::move(triples.rows)};
  std::vector<std::uint32_t> places(triples.names.size(), kUnnumbered);
  std::vector<bool> is_term(triples.names.size());
  for (EdgeTable::Row& row : table.rows) {
    if (places[row.relation] == kUnnumbered) {
      places[row.relation] = table.relations.size();
      table.relations.push_back(triples.names[row.relation]);
    }
    row.relation = places[row.relation];
    is_term[row.head] = true;
    is_term[row.tail] = true;
  }

  table.terms = std::move(triples.names);
  std::size_t count = 0;
  for (std::size_t old = 0; old < places.size(); ++old) {
    places[old] = count;
    if (is_term[old]) table.terms[count++].swap(table.terms[old]);
  }
  table.terms.resize(count);
  for (EdgeTable::Row& row : table.rows) {
    row.head = places[row.head];
    row.tail = places[row.tail];
  }
  return table;
}

void merge_equal_names(EdgeTable& table) {
  const auto terms = merge_equal(table.terms);
  const auto relations = merge_equal(table.relations);
  for (EdgeTable::Row& row : table.rows)
    row = {relations[row.relation], terms[row.head], terms[row.tail], row.weight};
}

}  // namespace kgprobe
