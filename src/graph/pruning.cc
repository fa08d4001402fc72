#include "graph/pruning.h"

#include <utility>

#include "graph/conceptnet.h"
#include "graph/triples.h"

namespace kgprobe {
namespace {

struct TermFate {
  bool is_clean = false;
  bool is_trivial = false;
  bool is_hub = false;
  bool is_met = false;  // In a row of a merged relation and two clean terms.
};

TermFate clean_in_place(std::string& term, GraphPreset preset) {
  term = conceptnet::clean_term(term).value_or("");
  if (term.empty()) return {};
  return {.is_clean = true,
          .is_trivial = preset == GraphPreset::kConceptNet && conceptnet::is_trivial_concept(term),
          .is_hub = conceptnet::is_hub(term)};
}

}  // namespace

void prune_conceptnet(EdgeTable& table, GraphPreset preset) {
  std::vector<TermFate> fates;
  fates.reserve(table.terms.size());
  for (std::string& term : table.terms) fates.push_back(clean_in_place(term, preset));
  std::vector<std::optional<conceptnet::MergedRelation>> merged;
  merged.reserve(table.relations.size());
  for (std::string& name : table.relations)
    merged.push_back(conceptnet::merge_relation(std::exchange(name, {})));

  std::size_t kept = 0;
  for (EdgeTable::Row row : table.rows) {
    const auto& relation = merged[row.relation];
    TermFate& head = fates[row.head];
    TermFate& tail = fates[row.tail];
    if (!relation || !head.is_clean || !tail.is_clean) continue;
    // The vocabulary is fixed before edges are pruned, so a concept may end up with none.
    head.is_met = tail.is_met = true;
    if (head.is_trivial || tail.is_trivial || head.is_hub || tail.is_hub) continue;
    if (conceptnet::is_pruned_relation(relation->name)) continue;
    if (relation->swaps_ends) std::swap(row.head, row.tail);
    if (table.relations[row.relation].empty()) table.relations[row.relation] = relation->name;
    table.rows[kept++] = row;
  }
  table.rows.resize(kept);
  for (std::size_t id = 0; id < fates.size(); ++id) {
    if (!fates[id].is_met || fates[id].is_trivial) table.terms[id].clear();
  }
  merge_equal_names(table);
}

}  // namespace kgprobe
