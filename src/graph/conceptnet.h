#pragma once

#include <optional>
#include <string>
#include <string_view>

// QA-GNN's rules for merging and pruning ConceptNet, and the acceptance study's further pruning.
namespace kgprobe::conceptnet {

struct MergedRelation {
  std::string_view name;
  bool swaps_ends = false;
};

/// Whether it is one of ConceptNet's own relations, in any case, kept or not. Those that it took
/// from DBpedia are common nouns, and do not count.
bool is_relation(std::string_view name);

/// One of the 17 merged relations, or nothing if the relation is dropped.
std::optional<MergedRelation> merge_relation(std::string_view name);

/// The term in lower case with underscores, or nothing unless it is made of letters.
std::optional<std::string> clean_term(std::string_view term);

/// Edges of such a relation, or at such a term, leave the graph. Their ends stay in the vocabulary.
bool is_pruned_relation(std::string_view merged_name);
bool is_hub(std::string_view term);

/// Whether the study drops the concept: two characters or fewer, or stop words only.
bool is_trivial_concept(std::string_view term);

}  // namespace kgprobe::conceptnet
