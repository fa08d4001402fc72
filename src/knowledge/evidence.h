#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dataset/record.h"
#include "graph/style.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {

struct StatementPath {
  std::vector<std::string> concepts{};
  std::vector<std::string> relations{};
  std::vector<double> weights{};

  void keys(auto&& key) {
    key("concepts", concepts);
    key("relations", relations);
    key("weights", weights);
  }
};

/// A sentence to put into a prompt.
struct Statement {
  std::string text;
  std::optional<StatementPath> path{};  ///< If it is from a graph.

  void keys(auto&& key) {
    key("text", text);
    key("path", path);
  }
};

/// The graph's terms in a question with one choice put into it, and in that choice.
struct ChoiceConcepts {
  std::vector<std::string> question;
  std::vector<std::string> answer;

  void keys(auto&& key) {
    key("question", question, Key::kRequired);
    key("answer", answer, Key::kRequired);
  }
};

inline const Field<std::vector<ChoiceConcepts>> kConcepts{"concepts", "ground"};
inline const Field<Json> kGrounding{"grounding", "ground", "concepts"};
/// Users write it too, in looser forms, so it is read by `read_evidence`.
inline const Field<std::vector<std::vector<Statement>>> kEvidence{"evidence", "extract-paths"};
inline const Field<std::vector<std::size_t>> kTotals{"evidence_total", "extract-paths", "evidence"};
inline const Field<Json> kExtraction{"extraction", "extract-paths", "evidence"};
/// The choices from the base's best down.
inline const Field<std::vector<std::size_t>> kRanking{"ranking", "stratify", "base"};

Statement describe_path(const Graph& graph, const GraphPath& path, const StatementStyle& style);

/// Rejects the record if the stage whose settings are in `field` had another graph.
void require_same_graph(const Record& record, const Graph& graph, const Field<Json>& field);
/// Rejects the record if the graph lacks the term.
ConceptId concept_id(const Record& record, const Graph& graph, std::string_view term);
/// Those that join one choice's concepts.
std::vector<GraphPath> paths_between(const Record& record, const Graph& graph,
                                     const ChoiceConcepts& concepts);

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

}  // namespace kgprobe
