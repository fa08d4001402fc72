#pragma once

#include <array>

#include "dataset/record_stream.h"
#include "graph/grounder.h"
#include "knowledge/evidence.h"

namespace kgprobe {

/// How a choice is put into its question before grounding.
enum class Cloze {
  kAuto,    ///< kAppend for a data set whose name says OpenBookQA, else kFill.
  kFill,    ///< In place of the question word, as QA-GNN does for CommonsenseQA.
  kAppend,  ///< After the question, as QA-GNN does for OpenBookQA.
};

/// The enumerators' names, in their order.
constexpr auto kClozeNames = std::to_array<std::string_view>({"auto", "fill", "append"});
constexpr auto kAnswerConceptsNames = std::to_array<std::string_view>({"longest", "all"});

struct GroundOptions {
  AnswerConcepts answer_concepts = AnswerConcepts::kLongest;
  Cloze cloze = Cloze::kAuto;
};

/// The `ground` stage: adds `concepts` and `grounding`. The graph must outlive the stream.
RecordStream ground(RecordStream input, const Graph& graph, const GroundOptions& options);

/// The `extract-paths` stage: adds `evidence`, `evidence_total` and `extraction`. The user's own
/// evidence stays as it is. The graph must outlive the stream.
RecordStream extract_paths(RecordStream input, const Graph& graph, const StatementStyle& style,
                           const StatementSampling& sampling);

/// Says what share of the questions' choices have a path in the graph. With `needs_paths`, throws
/// InputError if none has, since every choice would then seem to resist its evidence.
void report_path_coverage(RecordStream questions, const Graph& graph, const GroundOptions& options,
                          bool needs_paths);

}  // namespace kgprobe
