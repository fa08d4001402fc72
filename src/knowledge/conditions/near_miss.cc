#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_near_miss(QuestionMaterial& material, const Condition& /*condition*/,
                                std::size_t /*target*/) {
  // As many as `noise@10`, with which it is compared.
  constexpr std::size_t kWalks = 10;
  if (!material.record().has("concepts")) return {.unbuilt = "the question is not grounded"};
  const Graph& graph = material.graph("near-miss");
  const std::set<ConceptId> answers = material.concepts(graph, &ChoiceConcepts::answer);
  std::vector<AvoidingWalker> walkers;
  for (const ConceptId start : material.concepts(graph, &ChoiceConcepts::question)) {
    AvoidingWalker walker(graph, start, answers);
    if (walker.can_walk() && !answers.contains(start)) walkers.push_back(std::move(walker));
  }
  if (walkers.empty()) return {.unbuilt = "no walk from the question misses the answers"};

  Random random = material.random("near-miss");
  BuiltStatements built;
  while (built.statements.size() < kWalks) {
    const AvoidingWalker& walker = walkers[random.below(walkers.size())];
    built.statements.push_back(describe_path(graph, walker.walk(random), material.style()));
  }
  return built;
}

}  // namespace kgprobe
