#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace kgprobe {

enum class AnswerConcepts {
  kLongest,  ///< Those with the most words: a path to "door" is no evidence for "revolving door".
  kAll,      ///< QA-GNN's rule.
};

/// Terms of the graph, sorted. No term is in both lists.
struct Grounding {
  std::vector<std::string> question;
  std::vector<std::string> answer;
};

/// Whether the term can be matched in text. Long terms, and those of stop words only, cannot.
bool has_pattern(std::string_view term);

/// Finds a graph's concepts in text by QA-GNN's rules, which docs/graphs.md sets out. Matching
/// ignores case, and takes underscores for spaces.
class Grounder {
 public:
  /// The graph must outlive the grounder.
  explicit Grounder(const Graph& graph);

  /// `statement` is the question with `choice` put into it.
  Grounding ground(std::string_view statement, std::string_view choice, AnswerConcepts rule) const;

 private:
  using Spellings = std::set<std::string>;
  using HashIndex = std::vector<std::pair<std::uint64_t, ConceptId>>;

  Spellings find_mentions(std::string_view text, std::string_view except) const;
  Spellings find_single_words(std::string_view text) const;
  std::vector<std::string> terms_spelt(const Spellings& spellings) const;

  const Graph* graph_;
  HashIndex by_lemmas_;
  HashIndex by_spelling_;
};

}  // namespace kgprobe
