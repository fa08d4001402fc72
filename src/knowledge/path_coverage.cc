#include <fmt/format.h>

#include "base/log.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "knowledge/evidence.h"
#include "knowledge/ground.h"

namespace kgprobe {
namespace {

struct Coverage {
  std::size_t choices = 0;
  std::size_t with_path = 0;
  bool has_question_concept = false;
  bool has_answer_concept = false;
  bool has_own_evidence = false;
};

std::string likely_cause(const Coverage& found, const Graph& graph) {
  if (found.has_question_concept && found.has_answer_concept) {
    return "the graph has concepts of both, but joins none within two edges; check its columns "
           "(--graph-columns) and its pruning (--graph-preset), or take more questions";
  }
  return fmt::format(
      "no {} matches any concept, such as \"{}\"; if those are ids, give --graph-names, and if "
      "they "
      "are relations, --graph-columns; else check that the graph covers these questions",
      found.has_question_concept ? "choice" : "question", printable(graph.term(0)));
}

}  // namespace

void report_path_coverage(RecordStream questions, const Graph& graph, const GroundOptions& options,
                          bool needs_paths) {
  Coverage found;
  const RecordStream records = ground(std::move(questions), graph, options);
  while (const auto record = records->next()) {
    if (has_own_evidence(*record)) {
      found.has_own_evidence = true;
      continue;
    }
    for (const ChoiceConcepts& concepts : record->get(kConcepts)) {
      found.has_question_concept |= !concepts.question.empty();
      found.has_answer_concept |= !concepts.answer.empty();
      ++found.choices;
      if (!paths_between(*record, graph, concepts).empty()) ++found.with_path;
    }
  }
  if (found.choices == 0) return;
  if (found.with_path == 0 && needs_paths && !found.has_own_evidence)
    throw InputError("no question has a path to any of its choices: " + likely_cause(found, graph));
  log_info(fmt::format(
      "{} of {} ({:.1f}%) have a path in the graph", found.with_path,
      counted(found.choices, "choice"),
      100.0 * static_cast<double>(found.with_path) / static_cast<double>(found.choices)));
}

}  // namespace kgprobe
