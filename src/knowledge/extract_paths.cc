#include <algorithm>

#include "base/limits.h"
#include "base/lists.h"
#include "base/log.h"
#include "knowledge/ground.h"

namespace kgprobe {
namespace {

Json describe_extraction(const Graph& graph, const StatementStyle& style,
                         const StatementSampling& sampling) {
  Json settings = {{"graph", graph.fingerprint()}, {"style", style.name()}};
  if (sampling.max_statements) {
    settings.update({{"max_statements", *sampling.max_statements}, {"seed", sampling.seed}});
  }
  return settings;
}

void add_paths(Record& record, const Graph& graph, const StatementStyle& style,
               const StatementSampling& sampling) {
  const std::vector<ChoiceConcepts> concepts = record.get(kConcepts);
  if (concepts.size() != record.choices().size())
    record.reject_field("concepts", "a list with one entry for each choice");
  std::vector<std::vector<Statement>> evidence;
  std::vector<std::size_t> totals;
  for (const ChoiceConcepts& of_choice : concepts) {
    const std::vector<GraphPath> paths = paths_between(record, graph, of_choice);
    if (paths.size() > kMaxPathsPerChoice) {
      record.reject("a choice has over " + std::to_string(kMaxPathsPerChoice) +
                    " paths; prune the graph's hubs, or shorten the question");
    }
    std::vector<Statement> statements =
        mapped(paths, [&](const GraphPath& path) { return describe_path(graph, path, style); });
    ChoiceEvidence kept = sample_evidence(std::move(statements), sampling, record.id());
    evidence.push_back(std::move(kept.statements));
    totals.push_back(kept.total);
  }
  record.set(kEvidence, std::move(evidence));
  record.set(kTotals, std::move(totals));
}

}  // namespace

RecordStream extract_paths(RecordStream input, const Graph& graph, const StatementStyle& style,
                           const StatementSampling& sampling) {
  return transform_records(
      std::move(input),
      [&graph, style, sampling, settings = describe_extraction(graph, style, sampling),
       notices = Notices()](Record& record) mutable {
        if (has_own_evidence(record)) {
          notices.give_once(record.origin,
                            "a question with its own `evidence` keeps it, and gets no paths");
        } else {
          require_same_graph(record, graph, kGrounding);
          add_paths(record, graph, style, sampling);
        }
        record.set(kExtraction, settings);
      });
}

}  // namespace kgprobe
