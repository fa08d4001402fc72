#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dataset/record.h"
#include "graph/style.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {

/// A sentence to put into a prompt.
struct Statement {
  std::string text;
  Json path{};  ///< {concepts, relations, weights}, or null if it is not from a graph.
};

Statement describe_path(const Graph& graph, const GraphPath& path, const StatementStyle& style);

/// Rejects the record if the stage whose settings are in `field` had another graph.
void require_same_graph(const Record& record, const Graph& graph, const char* field);
/// Rejects the record if the graph lacks the term.
ConceptId concept_id(const Record& record, const Graph& graph, std::string_view term);
/// The "question" or "answer" side of one entry of the record's `concepts`.
std::vector<ConceptId> concept_ids(const Record& record, const Graph& graph, const Json& of_choice,
                                   const char* side);

struct StatementSampling {
  std::optional<std::size_t> max_statements{};
  std::uint64_t seed = 0;
  /// If set, a condition's statements are drawn only until its standard error is under this.
  std::optional<double> tolerance{};
  std::size_t min_statements = 4;  ///< Drawn in any case, since a few may agree by chance.
};

/// Statements are sampled from the lowest of these up.
Hash128 sampling_rank(std::string_view text, std::uint64_t seed, const std::string& question_id);

/// The statements for one choice.
struct ChoiceEvidence {
  std::vector<Statement> statements;
  std::size_t total = 0;  ///< How many there were before any sampling.
};

/// Keeps each text once, and of those the ones with the lowest seeded hashes, in their order.
/// Sampling the result again changes nothing.
ChoiceEvidence sample_evidence(std::vector<Statement> statements, const StatementSampling& sampling,
                               const std::string& question_id);

/// Whether its `evidence` is the user's, and not from `extract-paths`.
bool has_own_evidence(const Record& record);
/// The record's `evidence`, sampled: paths from `extract-paths`, or the user's own strings.
std::vector<ChoiceEvidence> read_evidence(const Record& record, const StatementSampling& sampling);

/// Each retriever's passages, best first.
using Passages = std::map<std::string, std::vector<Statement>>;
/// The gold context counts as a retriever of this name, with one passage. Any other context's name
/// follows it, as in "context-noisy".
constexpr const char* kContextRetriever = "context";
bool is_context_name(const Record& record, const std::string& retriever);

bool has_passages(const Record& record);
/// From its `passages` and its contexts.
Passages read_passages(const Record& record);

}  // namespace kgprobe
