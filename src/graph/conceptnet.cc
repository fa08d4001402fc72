#include "graph/conceptnet.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/lists.h"
#include "base/strings.h"
#include "graph/lexicon.h"
#include "graph/triples.h"

namespace kgprobe::conceptnet {
namespace {

struct MergedRelation {
  std::string_view name;  // One of the 17, or empty if the relation is dropped.
  bool swaps_ends = false;
};

// Null unless it is one of ConceptNet's.
const MergedRelation* find_relation(std::string_view relation) {
  static const auto kTable = [] {
    std::unordered_map<std::string_view, MergedRelation> table;
    const auto merge = [&](std::string_view merged, std::string_view names) {
      for (const std::string_view name : split(names, ' ')) table[name] = {.name = merged};
    };
    for (const std::string_view name :
         split("antonym atlocation capableof causes createdby isa desires hassubevent partof "
               "hascontext hasproperty madeof notcapableof notdesires receivesaction relatedto "
               "usedfor",
               ' ')) {
      merge(name, name);
    }
    merge("antonym", "distinctfrom");
    merge("atlocation", "locatednear");
    merge("causes", "causesdesire");
    merge("isa", "instanceof definedas");
    merge("hassubevent", "hasfirstsubevent haslastsubevent hasprerequisite entails mannerof");
    merge("relatedto", "similarto synonym");
    table["motivatedbygoal"] = {.name = "causes", .swaps_ends = true};
    table["hasa"] = {.name = "partof", .swaps_ends = true};
    merge("",
          "derivedfrom formof etymologicallyrelatedto etymologicallyderivedfrom externalurl "
          "symbolof obstructedby nothasproperty notusedfor");
    return table;
  }();
  const auto found = kTable.find(ascii_lower(relation.substr(relation.rfind('/') + 1)));
  return found == kTable.end() ? nullptr : &found->second;
}

// The term in lower case with underscores, or empty unless it is made of letters.
std::string clean_term(std::string_view term) {
  std::string cleaned = lower(term);
  std::ranges::replace(cleaned, ' ', '_');
  bool has_letter = false;
  for (std::size_t offset = 0; offset < cleaned.size();) {
    const char32_t character = next_character(cleaned, offset);
    if (character == '_' || character == '-') continue;
    if (!is_letter(character)) return "";
    has_letter = true;
  }
  if (!has_letter) return "";
  return cleaned;
}

// Edges of this relation, or at a hub, leave the graph. Their ends stay in the vocabulary.
constexpr std::string_view kPrunedRelation = "hascontext";

bool is_hub(std::string_view term) {
  constexpr auto kHubs =
      std::to_array<std::string_view>({"uk", "us", "take", "make", "object", "person", "people"});
  return std::ranges::count(kHubs, term) > 0;
}

// Whether the study drops the concept: two characters or fewer, or stop words only.
bool is_trivial_concept(std::string_view term) {
  if (character_count(term) <= 2) return true;
  // The first word nearly always settles it, with no list of words made.
  return is_broad_stop_word(term.substr(0, term.find('_'))) &&
         std::ranges::all_of(split(term, '_'), is_broad_stop_word);
}

struct TermFate {
  bool is_clean = false;
  bool is_trivial = false;
  bool is_hub = false;
  bool is_met = false;  // In a row of a merged relation and two clean terms.
};

TermFate clean_in_place(std::string& term, GraphPreset preset) {
  term = clean_term(term);
  if (term.empty()) return {};
  return {.is_clean = true,
          .is_trivial = preset == GraphPreset::kConceptNet && is_trivial_concept(term),
          .is_hub = is_hub(term)};
}

}  // namespace

bool is_relation(std::string_view name) { return find_relation(name) != nullptr; }

bool has_unmerged_relations(const EdgeTable& table) {
  bool would_change = false;
  for (const std::string& name : table.relations) {
    const MergedRelation* merged = find_relation(name);
    if (merged == nullptr) return false;
    would_change |= merged->name != name;
  }
  return would_change;
}

void prune(EdgeTable& table, GraphPreset preset) {
  std::vector<TermFate> fates =
      mapped(table.terms, [&](std::string& term) { return clean_in_place(term, preset); });
  const std::vector<const MergedRelation*> merged = mapped(table.relations, find_relation);
  std::ranges::fill(table.relations, "");  // Only those of the rows that are kept get a name.

  std::size_t kept = 0;
  for (EdgeTable::Row row : table.rows) {
    const MergedRelation* relation = merged[row.relation];
    TermFate& head = fates[row.head];
    TermFate& tail = fates[row.tail];
    if (relation == nullptr || relation->name.empty() || !head.is_clean || !tail.is_clean) continue;
    // The vocabulary is fixed before edges are pruned, so a concept may end up with none.
    head.is_met = tail.is_met = true;
    if (head.is_trivial || tail.is_trivial || head.is_hub || tail.is_hub) continue;
    if (relation->name == kPrunedRelation) continue;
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

}  // namespace kgprobe::conceptnet
