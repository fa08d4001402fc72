#include "graph/conceptnet.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/strings.h"
#include "graph/lexicon.h"

namespace kgprobe::conceptnet {
namespace {

// ConceptNet's relations in lower case. One that is dropped has no merged name.
const std::unordered_map<std::string_view, MergedRelation>& relations() {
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
  return kTable;
}

}  // namespace

bool is_relation(std::string_view name) {
  return relations().contains(ascii_lower(name.substr(name.rfind('/') + 1)));
}

std::optional<MergedRelation> merge_relation(std::string_view name) {
  const auto found = relations().find(ascii_lower(name.substr(name.rfind('/') + 1)));
  if (found == relations().end() || found->second.name.empty()) return std::nullopt;
  return found->second;
}

std::optional<std::string> clean_term(std::string_view term) {
  std::string cleaned = lower(term);
  std::ranges::replace(cleaned, ' ', '_');
  bool has_letter = false;
  for (std::size_t offset = 0; offset < cleaned.size();) {
    const char32_t character = next_character(cleaned, offset);
    if (character == '_' || character == '-') continue;
    if (!is_letter(character)) return std::nullopt;
    has_letter = true;
  }
  if (!has_letter) return std::nullopt;
  return cleaned;
}

bool is_pruned_relation(std::string_view merged_name) { return merged_name == "hascontext"; }

bool is_hub(std::string_view term) {
  constexpr auto kHubs =
      std::to_array<std::string_view>({"uk", "us", "take", "make", "object", "person", "people"});
  return std::ranges::count(kHubs, term) > 0;
}

bool is_trivial_concept(std::string_view term) {
  if (character_count(term) <= 2) return true;
  // The first word nearly always settles it, with no list of words made.
  return is_broad_stop_word(term.substr(0, term.find('_'))) &&
         std::ranges::all_of(split(term, '_'), is_broad_stop_word);
}

}  // namespace kgprobe::conceptnet
