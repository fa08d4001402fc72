#pragma once

#include <array>

#include "dataset/record_stream.h"
#include "graph/grounder.h"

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

}  // namespace kgprobe
