#include <map>

#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_detour(QuestionMaterial& material, const Condition& /*condition*/,
                             std::size_t target) {
  const ChoiceEvidence& evidence = material.evidence(target);
  std::map<ConceptId, AvoidingWalker> walkers;
  const auto find_detour = [&](const Statement& real) -> std::optional<Statement> {
    const auto step = last_step(real);
    if (!step) return std::nullopt;
    const Graph& graph = material.graph("detour");
    const ConceptId end = concept_id(material.record(), graph, step->term);
    if (!walkers.contains(end)) {
      // A detour through another choice would name that one too.
      std::set<ConceptId> avoided = material.concepts(graph, &ChoiceConcepts::question);
      avoided.merge(material.concepts(graph, &ChoiceConcepts::answer));
      walkers.try_emplace(end, graph, end, std::move(avoided));
    }
    const AvoidingWalker& walker = walkers.at(end);
    if (!walker.can_walk()) return std::nullopt;
    Random random = material.random("detour " + real.text);
    return describe_path(graph, reversed(walker.walk(random)), material.style());
  };
  return match_evidence(
      evidence,
      has_paths(evidence) ? "no detour exists" : "plain-text evidence has no concept to reach",
      find_detour);
}

}  // namespace kgprobe
